// Raises the dual objective one working set after another, in single or double precision.
#pragma once

#include "core/kernel/box.h"
#include "core/kernel/task.h"

namespace nadir::kernel {

// When a search returns, if it has not come to a halt before.
struct Aim {
  double gap = 0;  // Relative, for the kernel as the search rounds it.
  double cycles = 0;
};

enum class Halt {
  kNone,
  kAtRest,        // No violation stands out from rounding.
  kNeedsDouble,   // Only in single precision.
  kOnlyRounding,  // The scores are too small a difference of their terms.
};

class Search {
 public:
  // Keeps a view of the task. Interruptible.
  static std::unique_ptr<Search> Of(const Task& task, bool is_single);
  virtual ~Search() = default;

  virtual bool IsSingle() const = 0;
  // K beta. Interruptible.
  virtual Vector Scores(const Vector& beta) = 0;
  // The box is of all rows. Interruptible, which leaves its beta and gradient in agreement.
  virtual Halt Improve(Box& box, Aim aim) = 0;
};

double DualObjective(const Box& box, const Vector& signs);
// From the gap and the dual objective.
inline double Relative(double gap, double dual) {
  return dual > 0 && gap < kInfinity ? gap / (gap + dual) : 1;
}

}  // namespace nadir::kernel
