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
  void Postpone(int64_t iteration) {
    next_ = iteration + std::min(std::max(kFirst, 2 * iteration), 64 + iteration / 8);
  }

  // A check found this gap.
  void Note(int64_t iteration, double gap) {
    Postpone(iteration);
    if (tolerance_ < gap && gap < last_gap_) {
      const double rate = std::log(last_gap_ / gap) / static_cast<double>(iteration - last_);
      const double left = std::min(std::ceil(std::log(gap / tolerance_) / rate), 1e18);
      next_ = std::min(next_, iteration + std::max(static_cast<int64_t>(left), 1 + iteration / 16));
    }
    last_ = iteration;
    last_gap_ = gap;
  }

 private:
  static constexpr int64_t kFirst = 10;

  double tolerance_;
  int64_t next_ = kFirst;
  int64_t last_ = 0;
  double last_gap_ = 1;
};

}  // namespace nadir
