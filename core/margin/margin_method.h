// The specialised algorithms for a linear SVM. All keep a view of their form.
#pragma once

#include "core/margin/margin_form.h"

namespace nadir {

// What they share: the present point, and the look at it when a goal begins.
class MarginMethod : public Algorithm {
 public:
  MarginMethod(MarginForm& form, MarginPoint start) : form_(form), point_(std::move(start)) {}

  void Begin(std::span<const Goal> goals) final;
  StepResult Step() final;
  Point point() const final { return point_.ToPoint(); }
  const MarginPoint& held() const { return point_; }

 protected:
  // Starts on the goal, from the held point and its bound. `gap` is 1 for a cold start.
  virtual void Enter(DualBound bound, double gap) = 0;
  virtual StepResult Advance() = 0;

  MarginForm& form() const { return form_; }
  const SignedRows& matrix() const { return form_.matrix(); }
  const Goal& goal() const { return goal_; }
  void Hold(MarginPoint point) { point_ = std::move(point); }
  // Holds the point and certifies it.
  StepResult Offer(MarginPoint point);

 private:
  MarginForm& form_;
  MarginPoint point_;
  Goal goal_;
  bool is_new_goal_ = false;
};

// Work is counted in about the nanoseconds that it takes, and never by the clock.
struct BudgetedMethod : MarginMethod {
  using MarginMethod::MarginMethod;

  double work = 0;
  double allowance = kInfinity;  // A step that has used this much ends early.
};

// Coordinate descent on the dual. A step is up to 16 passes' worth of visits to the rows that
// matter.
std::unique_ptr<BudgetedMethod> MakeDualCoordinate(MarginForm& form, MarginPoint start,
                                                   uint64_t seed);

// The method of multipliers, with a semismooth Newton step in w and c at each step.
std::unique_ptr<MarginMethod> MakePrimalNewton(MarginForm& form, MarginPoint start);

// The first for as long as it promises to finish sooner, and then the second.
std::unique_ptr<Algorithm> MakeCoordinateNewton(MarginForm& form, MarginPoint start, uint64_t seed);

// Those three are for the L2 penalty, and this for L1 with a soft margin: Newton steps that are
// found by coordinate descent on the columns.
std::unique_ptr<MarginMethod> MakePrimalCoordinate(MarginForm& form, MarginPoint start);

}  // namespace nadir
