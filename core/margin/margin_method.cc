#include "core/margin/margin_method.h"

#include <utility>

#include "core/margin/overlap.h"

namespace nadir {

void MarginMethod::Begin(std::span<const Goal> goals) {
  goal_ = goals[0];
  is_new_goal_ = true;
}

StepResult MarginMethod::Step() {
  if (!std::exchange(is_new_goal_, false)) return Advance();
  if (goal_.lambda == 0) {
    if (Array proof = PlainOverlap(matrix()); proof.size() > 0)
      return Offer({Vector::Zero(point_.x.size()), std::move(proof)});
  }
  DualBound bound{Array::Zero(matrix().rows()), Vector::Zero(point_.x.size())};
  double gap = 1;
  if (point_.alpha.size() > 0 || !point_.x.isZero(0)) {
    const Certificate certificate = form_.Certify(point_, goal_.lambda, &bound);
    if (certificate.Meets(goal_.tolerance) || certificate.RulesOutOptimum())
      return {.objective = certificate.objective, .certificate = certificate};
    gap = std::min(certificate.Shortfall(), 1.0);
  }
  Enter(std::move(bound), gap);
  return Advance();
}

StepResult MarginMethod::Offer(MarginPoint point) {
  DualBound bound;
  const Certificate certificate = form_.Certify(point, goal_.lambda, &bound);
  if (certificate.Meets(goal_.tolerance)) point.alpha = std::move(bound.alpha);
  Hold(std::move(point));
  return {.objective = certificate.objective, .certificate = certificate};
}

}  // namespace nadir
