// Whether a descent method still gets anywhere, once rounding is allowed for.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/linalg/vector.h"

namespace nadir {

// How far rounding may move an objective of this size.
inline double Noise(double objective) { return 1e-14 * std::abs(objective); }

class Headway {
 public:
  // Takes a step's objective and estimated gap. Returns how many steps in a row have lowered
  // neither. A fall of the objective by under `least_gain` does not count.
  Index IdleSteps(double objective, double gap, double least_gain = 0) {
    const bool improved =
        objective + std::max(Noise(objective), least_gain) < objective_ || gap < 0.99 * gap_;
    objective_ = std::min(objective_, objective);
    gap_ = std::min(gap_, gap);
    return idle_ = improved ? 0 : idle_ + 1;
  }

 private:
  double objective_ = kInfinity;
  double gap_ = kInfinity;
  Index idle_ = 0;
};

}  // namespace nadir
