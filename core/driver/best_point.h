// The best of the points that a run has reached, and whether the run has left it for good.
#pragma once

#include "core/driver/driver.h"

namespace nadir {

// Keeps in `best` the better of what it holds and this point. A point that ends the run always
// wins.
void KeepBetter(Point point, const Certificate& certificate, double tolerance, Outcome& best);

// Holds a run that is not settled to a point where it has been, such as its start. `objective` is
// that point's, which is certified only if it is the lower.
void KeepIfLower(Point point, double objective, Certify certify, double tolerance, Outcome& best);

// For an algorithm that may diverge between two checks.
class DivergenceWatch {
 public:
  explicit DivergenceWatch(Point start) : start_(std::move(start)) {}

  // After each step.
  void Follow(const Algorithm& algorithm, double objective, int64_t iteration);
  // Whether that step's objective calls for a check at once.
  bool IsAlarmed() const { return is_alarmed_; }
  // Whether a checked point is far worse than the start, or worse with no progress for long.
  bool HasDiverged(const Certificate& certificate, int64_t iteration, bool is_last,
                   Certify certify);
  // Offers the start and the point of lowest objective.
  void Offer(Certify certify, double tolerance, Outcome& best);

 private:
  const Certificate& OfStart(Certify certify);

  Point start_;
  std::optional<Certificate> start_certificate_;
  std::optional<Point> lowest_;
  double lowest_objective_ = kInfinity;
  int64_t lowest_iteration_ = 0;
  double alarm_level_ = 0;
  bool is_alarmed_ = false;
};

}  // namespace nadir
