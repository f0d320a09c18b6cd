#pragma once

#include <algorithm>

namespace nadir {

// Says when a point is worth certifying, from a rough estimate of its gap. The factor between the
// two is learnt: a step after a check shows that the check came too soon, and a new goal that it
// may have come late.
class CheckTrigger {
 public:
  void Begin(double tolerance) {
    tolerance_ = tolerance;
    margin_ = std::clamp(2 * margin_, 1e-9, 1e3);
    has_asked_ = false;
  }

  // Once a step.
  bool IsDue(double estimate) {
    if (has_asked_) margin_ /= 4;
    has_asked_ = estimate <= margin_ * tolerance_;
    return has_asked_;
  }

 private:
  double tolerance_ = 0;
  double margin_ = 1;
  bool has_asked_ = false;
};

}  // namespace nadir
