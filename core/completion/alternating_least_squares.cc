// Penalised completion through X = A'B, for which the least (|A|^2 + |B|^2) / 2 is |X|_*. A step is
// a few over-relaxed sweeps of ridge regressions, a line at a time, and then DescendInCore. Spare
// components of next to no weight ride along: on them a sweep is a power iteration with the
// residual, so they turn to the directions that the rank lacks.
#include <algorithm>
#include <random>

#include "core/algorithms/headway.h"
#include "core/completion/core_descent.h"
#include "core/completion/factors.h"
#include "core/completion/passes.h"
#include "core/completion/penalized.h"
#include "core/completion/residual_norm.h"

namespace nadir {
namespace {

// Far below |R|_2 the factors would fit noise that later steps must undo, so lambda comes down in
// stages, each this share of the last.
constexpr double kStageRatio = 0.25;
// A stage ends once |R|_2 is within this share above its lambda.
constexpr double kRoughExcess = 0.2;

Index LongestLine(const KnownEntries& lines) {
  Index longest = 0;
  for (Index line = 0; line < lines.rows; ++line) longest = std::max(longest, lines.CountIn(line));
  return longest;
}

// Young's best over-relaxation, from the rate at which the sweeps converged with this one.
double NextOvershoot(double overshoot, double rate) {
  if (!(rate > std::pow(overshoot - 1, 0.75))) return 1 + 0.8 * (overshoot - 1);
  const double plain_rate = std::pow(rate + overshoot - 1, 2) / (rate * overshoot * overshoot);
  const double best = 2 / (1 + std::sqrt(std::max(1 - plain_rate, 0.0)));
  return std::min({best, 1 + overshoot / 2, 1.9});
}

class AlternatingLeastSquares : public Algorithm {
 public:
  AlternatingLeastSquares(const BothWays& entries, const PenalizedSettings& settings,
                          const Start& start)
      : entries_(entries),
        most_rank_(settings.most_rank),
        is_rough_(settings.is_rough),
        random_(start.seed) {
    const LowRankSolution x = LoadFactors(start.point.parts);
    const Index rank = std::min(x.s.size(), MostWidth());
    x_ = {x.u.leftCols(rank).transpose(), x.v.leftCols(rank).transpose(), x.s.head(rank)};
    if (!entries.RowsAreFew()) x_.few.swap(x_.many);
    const KnownEntries& few = entries.few();
    const auto count = static_cast<double>(few.size());
    unit_ = few.values.norm() / std::sqrt(count);
    density_ = count / static_cast<double>(few.rows * few.columns);
    step_ = 1 / std::sqrt(density_);
    single_rounding_ =
        1e-7 * unit_ * (std::sqrt(LongestLine(few)) + std::sqrt(LongestLine(entries.many())));
  }

  void Begin(std::span<const Goal> goals) override {
    goal_ = goals.front();
    check_below_ = 0.8 * goal_.tolerance;
    headway_ = {};
    if (stage_) LowerStage(*stage_);
  }

  StepResult Step() override {
    if (!stage_) {
      if (const double norm = entries_.few().values.norm(); goal_.lambda >= norm) {
        x_.s = Vector();
        return {.objective = norm * norm / 2, .stalled = true};
      }
      LowerStage(ResidualNorm());
    }
    const bool is_single =
        !needs_double_ && single_rounding_ < *stage_ * std::max(goal_.tolerance, excess_ / 30);
    CoreDescent descent = is_single ? SweepAndDescend<float>() : SweepAndDescend<double>();
    x_ = std::move(descent.x);
    step_ = descent.step;
    is_crowded_ = x_.rank() + x_.rank() / 16 + 1 >= x_.width() && x_.width() < MostWidth();
    excess_ = *stage_ > 0 ? std::clamp(descent.residual_norm / *stage_ - 1, 0.0, 1.0) : 0;
    const GapTerms terms{goal_.lambda, descent.squares, descent.alignment, x_.s.sum()};
    StepResult result{.objective = terms.Objective()};
    if (*stage_ > goal_.lambda) {
      if (excess_ < kRoughExcess) LowerStage(*stage_);
      return result;
    }

    double estimate = terms.Gap(descent.residual_norm);
    if (x_.rank() == most_rank_ || goal_.lambda == 0) {
      const double first_slope = density_ * x_.s.norm() + goal_.lambda * std::sqrt(x_.rank());
      estimate = std::min(estimate, descent.slope / first_slope);
    }
    result.worth_checking = estimate <= check_below_ && !is_crowded_;
    if (is_rough_) result.certificate = {result.objective, is_crowded_ ? 1 : estimate};
    if (result.worth_checking) check_below_ = estimate / 2;
    const Index idle = headway_.IdleSteps(result.objective, estimate);
    needs_double_ = needs_double_ || idle >= 2;
    result.stalled = idle >= 20;
    return result;
  }

  Point point() const override {
    LowRankSolution x{x_.few.topRows(x_.rank()).transpose(), x_.s,
                      x_.many.topRows(x_.rank()).transpose()};
    if (!entries_.RowsAreFew()) x.u.swap(x.v);
    return {.parts = StoreFactors(x)};
  }

 private:
  Index MostWidth() const { return std::min(most_rank_, entries_.few().rows); }

  double ResidualNorm() const {
    const Index rank = x_.rank();
    Vector residuals;
    MeasureMisfit(entries_.many(), AsFactor(x_.many.topRows(rank).transpose() * x_.s.asDiagonal()),
                  AsFactor(x_.few.topRows(rank).transpose()), &residuals);
    return EstimateNorm(entries_, residuals, 0, 0);
  }

  void LowerStage(double from) {
    const double next = kStageRatio * from;
    stage_ = next > std::max(1.5 * goal_.lambda, 1e-9 * unit_) ? next : goal_.lambda;
    excess_ = 1;
  }

  // The rank and its spares.
  Index NextWidth() const {
    const Index rank = x_.rank();
    const Index wanted = is_crowded_ ? 2 * rank : rank + 4 + rank / 8;
    return std::min(PaddedWidth(wanted), MostWidth());
  }

  template <class Real>
  CoreDescent SweepAndDescend() {
    const Index width = NextWidth();
    const Index kept = std::min(width, x_.width());
    // The sweeps see entries of size 1, which single precision can hold. A spare weighs far less
    // than the error that is left.
    const double spare = std::max(0.003 * step_ * *stage_ * std::max(excess_, 1e-6) / unit_, 1e-24);
    Array roots = Array::Constant(kept, std::sqrt(spare));
    roots.head(x_.rank()) = (x_.s / unit_).array().sqrt();
    const auto factor_of = [&](const Block& basis) {
      MatrixOf<Real> factor = MatrixOf<Real>::Zero(PaddedWidth(width), basis.cols());
      factor.topRows(kept) = (basis.topRows(kept).array().colwise() * roots).template cast<Real>();
      return factor;
    };
    MatrixOf<Real> few = factor_of(x_.few);
    MatrixOf<Real> many = factor_of(x_.many);
    const auto spread = static_cast<Real>(std::sqrt(3 * spare / static_cast<double>(few.cols())));
    std::uniform_real_distribution<Real> noise(-spread, spread);
    for (Index k = kept; k < width; ++k) {
      for (Real& entry : few.row(k)) entry = noise(random_);
    }
    Sweep(few, many);
    const double root = std::sqrt(unit_);
    const Block wide = root * many.template cast<double>();
    many = {};
    return DescendInCore(entries_, root * few.template cast<double>(), wide, *stage_, step_);
  }

  template <class Real>
  void Sweep(MatrixOf<Real>& few, MatrixOf<Real>& many) {
    // Slow convergence, which the overshoot follows, calls for more sweeps and more exact ones.
    Relaxation how{.scale = 1 / unit_,
                   .lambda = *stage_ / unit_,
                   .overshoot = overshoot_,
                   .most_steps = 30,
                   .reduction = std::min(0.03, 0.2 * std::pow(2 - overshoot_, 2))};
    const auto sweep = [&] {
      const double fall = Relax(entries_.many(), entries_.few(), few, how, many);
      return fall + Relax(entries_.few(), entries_.many(), many, how, few);
    };
    const int near_the_end = overshoot_ < 1.7 ? 4 : 7;
    const int sweeps = excess_ > kRoughExcess || is_crowded_ ? 2 : near_the_end;
    double fall = 0;
    for (int done = 1; done < sweeps; ++done) fall = sweep();
    const double rate = std::sqrt(sweep() / fall);
    // The overshoot leaves even the quickest errors swinging, and they would show in the gap.
    how.overshoot = 1;
    sweep();
    overshoot_ = NextOvershoot(overshoot_, std::min(rate, 1.0));
  }

  const BothWays& entries_;
  Index most_rank_;
  bool is_rough_;
  std::mt19937_64 random_;
  double unit_;  // The root mean square of the entries.
  double density_;
  double single_rounding_;  // What single precision may add to |R|_2.

  Goal goal_;
  Subspaces x_;
  bool is_crowded_ = false;      // The rank took nearly all of a width that can grow.
  std::optional<double> stage_;  // The lambda of the next step.
  double excess_ = 1;            // Of |R|_2 over it, as a share.
  double step_;
  double overshoot_ = 1;
  double check_below_ = 0;
  bool needs_double_ = false;
  Headway headway_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeAlternatingLeastSquares(const BothWays& entries,
                                                       const PenalizedSettings& settings,
                                                       const Start& start) {
  return std::make_unique<AlternatingLeastSquares>(entries, settings, start);
}

}  // namespace nadir
