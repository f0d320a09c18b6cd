// Chambolle and Pock's method for F(K x) + g(x), with steps tau and rho for which tau rho |K|^2 <
// 1:
//
//   x+ = prox of g at x - tau K'u       u+ = prox of F* at u + rho K (2 x+ - x)
//
// The step is relaxed, and drawn towards the first point of its epoch (Halpern's iteration, as in
// Lu and Yang). K x and K'u are carried along, so that a step takes one product with each.
#include <utility>

#include "core/forms/splitting.h"
#include "core/linalg/spectrum.h"
#include "core/splitting/pacing.h"
#include "core/splitting/splitting_methods.h"

namespace nadir {
namespace {

class ChambollePock final : public Algorithm {
 public:
  ChambollePock(std::shared_ptr<const SaddleForm> form, const Start& start)
      : form_(std::move(form)), method_(start.method), saved_(start.state) {
    PrimalDual pair = form_->Enter(start.point);
    answer_ = {.x = std::move(pair.primal), .u = std::move(pair.dual)};
  }

  void Begin(std::span<const Goal> goals) override {
    lambda_ = goals[0].lambda;
    anchor_ = state_ = answer_;
    epochs_ = {};
    is_new_goal_ = true;
  }

  StepResult Step() override {
    if (!penalties_) Prepare();
    const double rho = penalties_->rho()[0];
    const double stiffness = HasBothSteps() ? product_ * rho : kMargin * norm_ * norm_ * rho;
    Iterate next{form_->PenaltyProx(state_.x - state_.pull / stiffness, stiffness, lambda_)};
    next.z = form_->Times(next.x);
    next.u = form_->EnvelopeSlope(2 * next.z - state_.z + state_.u / rho, rho);
    next.pull = form_->TransposeTimes(next.u);
    answer_ = std::move(next);

    // The step's length in the norm in which the method is nonexpansive.
    const double moved = (answer_.x - state_.x).norm();
    const double square = stiffness * moved * moved + (answer_.u - state_.u).squaredNorm() / rho -
                          2 * (answer_.u - state_.u).dot(answer_.z - state_.z);
    // If the estimate of |K| is too low, the direction that it missed grows.
    if (moved > 1e-10 * answer_.x.norm())
      norm_ = std::max(norm_, (answer_.z - state_.z).norm() / moved);

    StepResult result{
        .objective = form_->LossValue(answer_.z) + form_->PenaltyValue(answer_.x, lambda_),
        .worth_checking = std::exchange(is_new_goal_, false)};
    if (epochs_.EndsWith(std::sqrt(std::abs(square)))) {
      result.stalled = Restart(rho);
    } else {
      Advance();
    }
    return result;
  }

  Point point() const override { return form_->ToPoint(answer_.x, answer_.u); }
  SolverState state() const override { return penalties_ ? penalties_->state() : saved_; }
  bool MayDiverge() const override { return method_.step && (method_.rho || method_.fixed_rho); }

 private:
  struct Iterate {
    Vector x;
    Vector u;
    Vector z;     // K x.
    Vector pull;  // K'u.
  };

  static constexpr double kMargin = 1.05;

  bool HasBothSteps() const { return method_.step && method_.rho; }

  void Prepare() {
    const auto gram = [&](const Vector& x) { return form_->TransposeTimes(form_->Times(x)); };
    if (answer_.x.size() > 0) norm_ = std::sqrt(LargestEigenvalue(gram, answer_.x.size()));
    if (!(norm_ > 0)) norm_ = 1;
    answer_.z = form_->Times(answer_.x);
    answer_.pull = form_->TransposeTimes(answer_.u);
    anchor_ = state_ = answer_;
    MethodOptions method = method_;
    if (HasBothSteps()) product_ = 1 / (*method.step * *method.rho);
    if (method.step && !method.rho) method.rho = 1 / (kMargin * norm_ * norm_ * *method.step);
    penalties_.emplace(form_->NaturalRho() / norm_, 1, method, saved_);
  }

  void Advance() {
    const double relaxation = method_.relaxation.value_or(2);
    const double share = epochs_.AnchorShare();
    for (const auto part : {&Iterate::x, &Iterate::u, &Iterate::z, &Iterate::pull}) {
      Vector& own = state_.*part;
      own = (1 - share) * (own + relaxation * (answer_.*part - own)) + share * anchor_.*part;
    }
  }

  // Returns whether the run has stalled.
  bool Restart(double rho) {
    const double primal = norm_ * (answer_.x - anchor_.x).norm();
    const double dual = (answer_.u - anchor_.u).norm();
    penalties_->Balance(Array::Constant(1, primal), Array::Constant(1, dual));
    anchor_ = state_ = answer_;
    return IsRounding(primal + dual / rho, norm_ * answer_.x.norm() + answer_.u.norm() / rho);
  }

  std::shared_ptr<const SaddleForm> form_;
  MethodOptions method_;
  SolverState saved_;
  Iterate answer_;
  Iterate state_;
  Iterate anchor_;
  std::optional<Penalties> penalties_;
  Epochs epochs_;
  double norm_ = 0;
  double product_ = 0;  // 1 / (tau rho), where the user gave both.
  double lambda_ = 0;
  bool is_new_goal_ = false;
};

}  // namespace

std::unique_ptr<Algorithm> MakePrimalDual(const Forms& forms, const Start& start) {
  return std::make_unique<ChambollePock>(forms.Saddle(), start);
}

}  // namespace nadir
