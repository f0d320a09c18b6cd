// What a method that knows only its objective can tell the driver.
#pragma once

#include "core/algorithms/algorithm.h"

namespace nadir {

class Settling {
 public:
  explicit Settling(double tolerance = 0) : tolerance_(tolerance) {}

  // The first step that gains less than the tolerance is worth a check, from which the driver plans
  // the next. A long run of steps that gain nothing has stalled.
  StepResult After(double objective) {
    constexpr int kMostIdle = 100;
    const double change = std::abs(objective - last_);
    const bool settles = !has_settled_ && change <= tolerance_ * std::abs(objective);
    has_settled_ |= settles;
    idle_ = change <= 4 * kEpsilon * std::abs(objective) ? idle_ + 1 : 0;
    last_ = objective;
    return {.objective = objective, .worth_checking = settles, .stalled = idle_ > kMostIdle};
  }

 private:
  double tolerance_;
  double last_ = kInfinity;
  bool has_settled_ = false;
  int idle_ = 0;
};

}  // namespace nadir
