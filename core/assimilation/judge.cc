#include "core/assimilation/judge.h"

namespace nadir::assimilation {

Judge::Judge(Cost& cost) : cost_(cost) {
  // The empty model predicts 0. The objective counts squared sigmas, so it also has a scale of its
  // own, and however large the values, one above 1e-12 is not negligible.
  double empty = 0;
  for (const Reading& row : cost.window().readings.rows)
    empty += std::pow(row.value * row.weight, 2) / 2;
  negligible_ = kNegligibleObjective * std::min(empty, 1.0);
  if (cost.window().dynamics().IsLinear()) return;
  cost.MoveTo(cost.Completed(Vector::Zero(cost.window().variables())));
  first_norm_ = cost.Gradient().norm();
}

Certificate Judge::Certify(const Vector& control) {
  if (last_.size() == 0 || control != last_) {
    cost_.MoveTo(control);
    last_certificate_ = Given(cost_.value(), cost_.Gradient().norm());
    last_ = control;
  }
  return last_certificate_;
}

Certificate Judge::Given(double objective, double gradient_norm) const {
  if (objective <= negligible_) return {objective, 0};
  if (!std::isfinite(objective + gradient_norm)) return {objective, 1};
  const double size = std::sqrt(2 * objective);
  double gap = std::pow(gradient_norm / size, 2);
  if (!cost_.window().dynamics().IsLinear())
    gap = std::max(gap, gradient_norm / std::fmax(first_norm_, size));
  return {objective, std::min(gap, 1.0)};
}

}  // namespace nadir::assimilation
