// What the methods on a smooth function share: an iterate that each step moves.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/algorithms/headway.h"
#include "core/gradient/line_search.h"
#include "core/gradient/settling.h"

namespace nadir {

class SmoothMethod : public Algorithm {
 public:
  SmoothMethod(std::shared_ptr<const SmoothForm> form, Vector start)
      : form_(std::move(form)), now_{{std::move(start)}} {}

  void Begin(std::span<const Goal> goals) final {
    goal_ = goals[0];
    settling_ = Settling(goal_.tolerance);
    steps_ = 0;
  }

  StepResult Step() final {
    // Rounding builds up in an image that is only ever updated.
    constexpr int64_t kRefreshEvery = 200;
    if (steps_ % kRefreshEvery == 0) now_ = Evaluate(now_.site.x);
    if (steps_++ == 0) Restart();
    if (now_.gradient.isZero(0) || !Move()) return {.objective = now_.value, .stalled = true};
    StepResult result = settling_.After(now_.value);
    result.worth_checking |= SeemsDone();
    return result;
  }

  Point point() const final { return Point::Of(now_.site.x); }

 protected:
  // Before the first move towards each goal.
  virtual void Restart() {}
  // Updates now(). False if no move helps.
  virtual bool Move() = 0;
  virtual bool SeemsDone() const { return false; }

  const SmoothForm& form() const { return *form_; }
  const Goal& goal() const { return goal_; }
  Iterate& now() { return now_; }
  Iterate Evaluate(Vector x) const {
    return Iterate::At(*form_, form_->SiteOf(std::move(x)), goal_.lambda);
  }
  std::optional<double> Search(const Vector& direction, double length, double slope_left) {
    return SearchLine(*form_, goal_.lambda, direction, length, slope_left, now_);
  }
  // Whether a value is above the present one by more than rounding, or is no number.
  bool Rises(double value) const { return !(value <= now_.value + Noise(*form_, now_.value)); }

 private:
  std::shared_ptr<const SmoothForm> form_;
  Iterate now_;
  Goal goal_;
  Settling settling_;
  int64_t steps_ = 0;
};

}  // namespace nadir
