// When the driver certifies a point that the algorithm has not asked it to. A check costs about an
// iteration, so checks thin out, except where the gap's trend reaches the tolerance. They follow
// the count and not the clock, so that a run can be repeated.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace nadir {

class CheckSchedule {
 public:
  explicit CheckSchedule(double tolerance) : tolerance_(tolerance) {}

  bool IsDue(int64_t iteration) const { return iteration >= next_; }

  // Puts off the next check for as long as it may.
  void Postpone(int64_t iteration) { Wait(iteration, 2 * iteration); }

  // A check found this gap.
  void Note(int64_t iteration, double gap) {
    // A gap that is large or not falling shows no trend, and may drop at any time.
    const bool has_trend = gap < std::min(last_gap_, 0.1);
    Wait(iteration, has_trend ? 2 * iteration : iteration / 2);
    if (has_trend && tolerance_ < gap) {
      const double rate = std::log(last_gap_ / gap) / static_cast<double>(iteration - last_);
      const double left = std::min(std::ceil(std::log(gap / tolerance_) / rate), 1e18);
      next_ = std::min(next_, iteration + std::max(static_cast<int64_t>(left), 1 + iteration / 16));
    }
    last_ = iteration;
    last_gap_ = gap;
  }

 private:
  static constexpr int64_t kFirst = 10;

  void Wait(int64_t iteration, int64_t steps) {
    next_ = iteration + std::clamp(steps, kFirst, 64 + iteration / 8);
  }

  double tolerance_;
  int64_t next_ = kFirst;
  int64_t last_ = 0;
  double last_gap_ = 1;
};

}  // namespace nadir
