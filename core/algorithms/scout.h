// Where an L1 penalty leaves thousands of sparse columns in use, each interior-point run is dear,
// and many runs would be needed to find those columns. Primal-dual steps on the whole problem find
// them first. Costs are in nanoseconds, of which only the ratio matters.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/forms/composite.h"

namespace nadir {

class Scout {
 public:
  // Whether a run on these columns costs more than a short search.
  static bool Pays(const Composite& form, IndexSpan columns);

  Scout(const Composite& form, const Point& start, const Goal& goal);

  // Takes a few dozen steps, and returns the point, with its dual. Interruptible.
  Point Advance();
  // Whether the steps have cost a fair share of a run on the columns that `point` uses. They never
  // have if those are too many to factor.
  bool HasDoneEnough(const Point& point) const;

 private:
  Composite form_;
  Goal goal_;
  std::unique_ptr<Algorithm> method_;
  double steps_ = 0;
  bool has_stalled_ = false;
};

}  // namespace nadir
