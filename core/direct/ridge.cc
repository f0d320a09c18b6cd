// A ridge path. One Lanczos run serves every lambda, and a Cholesky factor each of those that it
// would be slow to reach. The system certifies its own answers, unless they are too fine for it.
#include <algorithm>

#include "core/algorithms/algorithms.h"
#include "core/direct/direct.h"
#include "core/direct/ridge_system.h"
#include "core/driver/driver.h"
#include "core/forms/certifier.h"
#include "core/forms/composite_forms.h"
#include "core/gradient/gradient_methods.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/lanczos.h"

namespace nadir {
namespace {

class Ridge final : public Algorithm {
 public:
  Ridge(const Composite& form, Start start, bool forms_gram)
      : form_(form), forms_gram_(forms_gram), point_(std::move(start.point)) {}

  void Begin(std::span<const Goal> goals) override {
    if (successor_) point_ = successor_->point();
    goals_ = goals;
    is_midway_ = false;
    while (HasAnswer() && ahead_[next_].first != goals[0].lambda) ++next_;
    if (goals[0].lambda == 0 && FreeColumns(form_, 0).CanFactor()) {
      successor_ = MakeLeastSquares(form_, {point_}, forms_gram_);
    } else if (goals[0].lambda == 0) {
      successor_ = MakeConjugateGradient(CompositeForms(form_), {point_});
    }
    if (successor_) successor_->Begin(goals);
  }

  StepResult Step() override {
    if (successor_) return successor_->Step();
    if (!system_) Prepare();
    const Goal& goal = goals_[0];
    if (!HasAnswer() && !system_->IsFormed() && !IsReached(goal) && Extend(goal)) {
      is_midway_ = true;
      if (!IsReached(goal)) return {Objective(lanczos_->At(L2(goal)), goal)};
    }
    if (!HasAnswer()) SolveAhead();
    point_ = system_->ToPoint(coefficients_.col(next_));
    Certificate certificate = ahead_[next_++].second;
    is_midway_ = false;
    if (!certificate.Meets(std::min(goal.tolerance, kDefaultTolerance))) {
      certificate = Certifier(form_).Certify(point_, goal.lambda);
    }
    if (!certificate.Meets(goal.tolerance)) HandOver();
    return {.objective = certificate.objective, .certificate = certificate};
  }

  Point point() const override {
    if (successor_) return successor_->point();
    if (!is_midway_) return point_;
    const InterruptScope uninterrupted(nullptr);
    return system_->ToPoint(system_->Coefficients(LanczosAnswer(goals_[0]).v));
  }

 private:
  double L2(const Goal& goal) const { return form_.penalty.shape().L2(goal.lambda); }
  bool HasAnswer() const { return next_ < std::ssize(ahead_); }
  double Objective(const Lanczos::Estimate& estimate, const Goal& goal) const {
    return system_->Objective(estimate.alignment, estimate.residual, L2(goal));
  }
  double Curvature(const Lanczos::Estimate& estimate) const {
    return estimate.residual * estimate.residual * lanczos_->last_curvature();
  }

  void Prepare() {
    const WeightedMatrix& matrix = system_.emplace(form_).matrix();
    if (forms_gram_) system_->Form();
    lanczos_.emplace([this](const Vector& v) { return system_->Multiply(v); }, system_->b());
    factoring_steps_ = matrix.CanFactor() ? matrix.FactoringSteps() : kInfinity;
  }

  // The Lanczos estimate's gap over the one that is wanted. Steps on the Gram matrix are cheap, so
  // they go on to full accuracy.
  double Shortfall(const Goal& goal) const {
    const Lanczos::Estimate estimate = lanczos_->At(L2(goal));
    const double gap = system_->Gap(estimate.residual, Curvature(estimate), L2(goal));
    const double target = system_->IsFormed() ? 1e-22 : goal.tolerance / 4;
    return gap > 0 ? gap / (target * Objective(estimate, goal)) : 0;
  }
  bool IsReached(const Goal& goal) const { return Shortfall(goal) <= 1; }

  // Whether steps on the data, at their rate so far, will beat a factorisation within modest
  // memory.
  bool DataStepsPay(const Goal& goal) const {
    constexpr double kLargestBasis = 6e7;
    const auto steps = static_cast<double>(lanczos_->steps());
    if (steps * static_cast<double>(system_->b().size()) > kLargestBasis) return false;
    if (steps < factoring_steps_ / 6) return true;
    const double gained =
        2 * std::log(system_->b().norm() / std::abs(lanczos_->At(L2(goal)).residual));
    return steps < factoring_steps_ &&
           steps * std::log(Shortfall(goal)) < factoring_steps_ * gained;
  }

  // Takes a Lanczos step, unless more of them would not pay.
  bool Extend(const Goal& goal) {
    if (!system_->IsFormed() && !DataStepsPay(goal)) {
      if (!system_->matrix().CanFactor()) return false;
      system_->Form();
    }
    if (system_->IsFormed()) {
      // Steps may take a quarter of the factors' time, which is about size / 30 steps each.
      const Index size = system_->b().size();
      const Index budget = std::min(size * std::ssize(goals_) / 120, 2 * size);
      if (lanczos_->steps() >= budget || system_->IsStiff(L2(goal))) return false;
    }
    CheckInterrupt();
    lanczos_->Step();
    return true;
  }

  RidgeAnswer LanczosAnswer(const Goal& goal) const {
    const Lanczos::Estimate estimate = lanczos_->At(L2(goal));
    return {lanczos_->Combine(estimate.coordinates), estimate.residual * lanczos_->last(),
            Curvature(estimate)};
  }

  // Returns whether Lanczos steps reach the goal.
  bool Pursue(const Goal& goal) {
    while (!IsReached(goal)) {
      if (!Extend(goal)) return false;
    }
    return true;
  }

  RidgeAnswer Solve(const Goal& goal) {
    if (!Pursue(goal) && system_->IsFormed()) return system_->SolveByCholesky(L2(goal));
    return LanczosAnswer(goal);
  }

  // Dense wide data gives the coefficients of many lambdas in one pass.
  void SolveAhead() {
    const bool batches = system_->matrix().IsWide() && !form_.design.IsSparse();
    Index count = std::clamp<Index>(batches ? std::min<Index>(4'000'000 / form_.size(), 64) : 1, 1,
                                    std::ssize(goals_));
    if (goals_[count - 1].lambda == 0) --count;
    Block v(system_->b().size(), count);
    ahead_.clear();
    next_ = 0;
    // Answers from one and the same basis span the fewest dimensions.
    Pursue(goals_[count - 1]);
    for (Index b = 0; b < count; ++b) {
      const RidgeAnswer answer = Solve(goals_[b]);
      v.col(b) = answer.v;
      ahead_.emplace_back(goals_[b].lambda, system_->Certify(answer, L2(goals_[b])));
    }
    coefficients_ = system_->Coefficients(v);
  }

  // The Gram matrix was too coarse, or the basis too small. Steps on the data take over.
  void HandOver() {
    successor_ = system_->IsFormed() ? MakeWorkingSet(form_, {point_}, NewtonStyle::kFastest)
                                     : MakeConjugateGradient(CompositeForms(form_), {point_});
    successor_->Begin(goals_);
    lanczos_.reset();
    system_.reset();
  }

  Composite form_;
  bool forms_gram_;
  Point point_;
  bool is_midway_ = false;  // The present point is the Lanczos estimate, and not point_.
  std::span<const Goal> goals_;
  std::optional<RidgeSystem> system_;
  std::optional<Lanczos> lanczos_;
  double factoring_steps_ = 0;
  // The lambdas that were solved last, with their coefficients, and the next one to hand out.
  std::vector<std::pair<double, Certificate>> ahead_;
  Block coefficients_;
  Index next_ = 0;
  std::unique_ptr<Algorithm> successor_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeRidge(const Composite& form, Start start, bool forms_gram) {
  return std::make_unique<Ridge>(form, std::move(start), forms_gram);
}

}  // namespace nadir
