#include "core/splitting/alternation.h"

#include <utility>

#include "core/splitting/splitting_methods.h"

namespace nadir {

Alternation::Alternation(std::shared_ptr<SplitForm> form, const Start& start, Variant variant)
    : form_(std::move(form)),
      variant_(variant),
      relaxation_(start.method.relaxation),
      answer_(form_->Enter(start.point)),
      state_(answer_),
      blocks_(form_->Blocks()),
      penalties_(form_->NaturalRho(), std::ssize(blocks_), start.method, start.state) {}

void Alternation::Begin(std::span<const Goal> goals) {
  lambda_ = goals[0].lambda;
  anchor_ = origin_ = state_ = answer_;
  epochs_ = {};
  floor_ = 0x1p-14;
  is_new_goal_ = true;
  if (variant_ == Variant::kAdmm) {
    first_ = relaxation_.value_or(form_->IsFirstSmooth() ? 1.6 : 1.9) - 1;
    second_ = 1;
    return;
  }
  // One smooth part is not enough: where it is flat, as on wide data, nothing stops an oscillation.
  Damp(!form_->IsFirstSmooth() || !form_->IsSecondSmooth(lambda_));
}

StepResult Alternation::Step() {
  const Array rho = penalties_.rho();
  const auto& [y, u] = state_;
  const Vector scaled_u = ByBlock(rho.inverse(), u);
  const Vector x = form_->FirstProx(y - scaled_u, rho);
  const Vector target = x + scaled_u + first_ * (x - y);
  PrimalDual next{form_->SecondProx(target, rho, lambda_)};
  next.dual = ByBlock(rho, target - next.primal);
  const double objective = Accept(next);
  answer_ = next;
  if (second_ != 1) next.dual += ByBlock((second_ - 1) * rho, x - next.primal);

  const double length = std::sqrt(
      (rho * BlockNorms(next.primal - y).square() + BlockNorms(next.dual - u).square() / rho)
          .sum());
  StepResult result{.objective = objective, .worth_checking = std::exchange(is_new_goal_, false)};
  if (epochs_.EndsWith(length)) {
    // An undamped step overshoots where f is stiff, which only f's own gradient shows.
    const bool watches_first = form_->IsFirstSmooth() && first_ >= 1;
    result.stalled = EndEpoch(watches_first ? PrimalDual{x, u + ByBlock(rho, x - y)} : answer_);
    anchor_ = next;
  } else if (!form_->IsFirstSmooth()) {
    next.primal += epochs_.AnchorShare() * (anchor_.primal - next.primal);
    next.dual += epochs_.AnchorShare() * (anchor_.dual - next.dual);
  }
  state_ = std::move(next);
  return result;
}

double Alternation::Accept(PrimalDual& next) {
  return form_->FirstValue(next.primal, nullptr) + form_->SecondValue(next.primal, lambda_);
}

bool Alternation::EndEpoch(const PrimalDual& watched) {
  const Array primal = BlockNorms(watched.primal - origin_.primal);
  const Array dual = BlockNorms(watched.dual - origin_.dual);
  origin_ = watched;
  const Array primal_sizes = BlockNorms(watched.primal);
  const Array dual_sizes = BlockNorms(watched.dual);
  const Array roots = penalties_.rho().sqrt();
  const bool is_still = IsRounding((primal * roots + dual / roots).sum(),
                                   (primal_sizes * roots + dual_sizes / roots).sum());
  // A penalty far below |u| / |y| loses y in the rounding of y + u / rho. Where that may be what
  // stopped the run, it goes on with a higher floor.
  const bool has_stalled = is_still && floor_ >= 1;
  if (is_still && !has_stalled) floor_ *= 128;
  const Array least = (primal_sizes > 0).select(floor_ * dual_sizes / primal_sizes, 0);
  penalties_.Balance(primal, dual.max(least * primal));
  if (is_still) penalties_.RaiseTo(least);
  return has_stalled;
}

Vector Alternation::ByBlock(const Array& factors, Vector v) const {
  for (Index b = 0, first = 0; b < factors.size(); first += blocks_[b++])
    v.segment(first, blocks_[b]) *= factors[b];
  return v;
}

Array Alternation::BlockNorms(const Vector& v) const {
  Array norms(blocks_.size());
  for (Index b = 0, first = 0; b < norms.size(); first += blocks_[b++])
    norms[b] = v.segment(first, blocks_[b]).norm();
  return norms;
}

std::unique_ptr<Algorithm> MakeAdmm(const Forms& forms, const Start& start) {
  return std::make_unique<Alternation>(forms.Split(), start, Alternation::Variant::kAdmm);
}

std::unique_ptr<Algorithm> MakeSymmetricAdmm(const Forms& forms, const Start& start) {
  std::shared_ptr<SplitForm> form = forms.SmoothSplit();
  if (!form) form = forms.Split();
  return std::make_unique<Alternation>(std::move(form), start, Alternation::Variant::kSymmetric);
}

}  // namespace nadir
