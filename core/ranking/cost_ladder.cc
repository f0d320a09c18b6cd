#include "core/ranking/cost_ladder.h"

#include "core/algorithms/toolbox.h"
#include "core/gradient/gradient_methods.h"
#include "core/ranking/pair_loss.h"

namespace nadir {
namespace {

constexpr double kRise = 10;
constexpr double kRungTolerance = 1e-2;

// At an optimum, the loss's term over the norm's is about the size of a hinge.
bool HasNarrowHinges(const Vector& w, double objective) {
  return objective < 1.5 * w.squaredNorm() / 2;
}

}  // namespace

CostLadder::CostLadder(const Ranker& ranker, std::string algorithm, MethodOptions method)
    : ranker_(ranker),
      algorithm_(std::move(algorithm)),
      method_(std::move(method)),
      forms_(ranker) {}

void CostLadder::Aim(double cost, Vector w) {
  cost_ = cost;
  w_ = std::move(w);
}

void CostLadder::Begin(std::span<const Goal> goals) {
  tolerance_ = goals[0].tolerance;
  is_climbing_ = false;
  const std::optional<double> reached = MayClimb() ? RungOfStart() : std::nullopt;
  reached ? ClimbTo(kRise * *reached) : Enter(cost_);
}

StepResult CostLadder::Step() {
  StepResult result = inner_->Step();
  w_ = forms_.FromPoint(inner_->point());
  if (rung_ < cost_) {
    if (result.stalled || ranker_.Certify(w_, rung_).gap <= kRungTolerance) ClimbTo(kRise * rung_);
  } else if (MayClimb() && !is_climbing_ && HasNarrowHinges(w_, result.objective) &&
             ranker_.Certify(w_, cost_).gap > kRungTolerance) {
    FallBack();
  } else {
    return result;
  }
  return {ranker_.Objective(w_, ranker_.Scores(w_), cost_, nullptr)};
}

void CostLadder::Enter(double cost) {
  rung_ = cost;
  goal_ = {1 / cost, cost < cost_ ? kRungTolerance : tolerance_};
  inner_.reset();
  forms_.SetCost(cost);
  const Start start{.point = forms_.ToPoint(w_), .method = method_};
  inner_ =
      is_climbing_ ? MakeFiniteNewton(forms_, start) : MakeFromToolbox(algorithm_, forms_, start);
  inner_->Begin({&goal_, 1});
}

void CostLadder::ClimbTo(double cost) {
  is_climbing_ = true;
  forms_.TakeCurvatureAt(w_);
  Enter(2 * cost < cost_ ? cost : cost_);
}

// To the C at which the two terms are equal for half of the weights.
void CostLadder::FallBack() {
  w_ /= 2;
  const double loss = PairLoss(ranker_.queries(), ranker_.Scores(w_)).Value(nullptr);
  ClimbTo(w_.squaredNorm() / 2 / loss);
}

// The optimum for a C has |w|^2 = -C w'(the loss's gradient), which tells that C.
std::optional<double> CostLadder::RungOfStart() const {
  if (w_.isZero(0)) return std::nullopt;
  const Vector scores = ranker_.Scores(w_);
  if (!scores.allFinite()) return std::nullopt;
  Vector slopes;
  const double loss = PairLoss(ranker_.queries(), scores).Value(&slopes);
  const double own = -w_.squaredNorm() / scores.dot(slopes);
  const bool is_rung =
      own > 0 && own < kRise * cost_ && HasNarrowHinges(w_, w_.squaredNorm() / 2 + own * loss);
  return is_rung ? std::optional(own) : std::nullopt;
}

}  // namespace nadir
