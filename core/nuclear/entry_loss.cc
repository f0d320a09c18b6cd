#include "core/nuclear/entry_loss.h"

#include "core/linalg/interrupt.h"
#include "core/spectral/norm_bound.h"

namespace nadir {
namespace {

// The best bound from multiples of `dual`, which is 0 where M is unknown.
double LowerBound(const EntryLoss& loss, const Block& dual, double slack) {
  const double largest = dual.lpNorm<Eigen::Infinity>();
  if (!std::isnormal(largest)) return 0;
  double linear = 0;
  for (Index k = 0; k < dual.size(); ++k) {
    if (dual(k) != 0) linear += dual(k) * loss.targets(k) - loss.Width(k) * std::abs(dual(k));
  }
  if (!(linear > 0)) return 0;
  const double quadratic = loss.softness > 0 ? loss.softness * dual.squaredNorm() : 0;
  const double multiple =
      std::min({1 / PromptNormBound(dual, slack), loss.bound / largest, linear / quadratic});
  return multiple * (linear - multiple * quadratic / 2);
}

}  // namespace

double EntryLoss::TargetNorm() const {
  return std::sqrt(targets.array().isNaN().select(0, targets.array().square()).sum());
}

double EntryLoss::Value(const Eigen::Ref<const Vector>& x) const {
  const EntryRule<double> rule(bound, softness, 0);
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index k = 0; k < x.size(); ++k) {
    sum += rule.Value(EntryRule<double>::Excess(targets(k) - x[k], Width(k)));
  }
  return sum;
}

Vector EntryLoss::Slopes(const Eigen::Ref<const Vector>& x, double threshold) const {
  const EntryRule<double> rule(bound, softness, threshold);
  Vector slopes(x.size());
  for (Index k = 0; k < x.size(); ++k) slopes[k] = rule.Slope(targets(k) - x[k], Width(k));
  return slopes;
}

Certificate EntryLoss::Certify(const LowRankEstimate& estimate, double slack) const {
  Block work = [&] {
    const InterruptScope uninterrupted(nullptr);
    return Expand(estimate.x);
  }();
  Certificate certificate{.objective = NuclearNorm(estimate.x) + Value(Flat(work))};
  if (IsConstraint()) {
    double squares = 0;
    for (Index k = 0; k < work.size(); ++k) {
      squares += std::pow(EntryRule<double>::Excess(targets(k) - work(k), Width(k)), 2);
    }
    certificate.violation = squares > 0 ? std::sqrt(squares) / TargetNorm() : 0;
  }
  if (estimate.dual.size() == work.size()) {
    work = targets.array().isNaN().select(0, estimate.dual);
  } else if (softness > 0) {
    work = Slopes(Flat(work), 0).reshaped(work.rows(), work.cols());
  } else {
    work.setZero();
  }
  const double lower = LowerBound(*this, work, slack);
  // A point that is infeasible, or only rounding, can be below the bound.
  const double size = std::max(certificate.objective, lower);
  certificate.gap = size == 0 ? 0 : (certificate.objective - lower) / size;
  if (!IsConstraint()) certificate.gap = std::max(certificate.gap, 0.0);
  return certificate;
}

double PromptNormBound(const Block& matrix, double slack) {
  constexpr double kPromptWork = 2e10;
  const double work = static_cast<double>(matrix.size()) *
                      static_cast<double>(std::min(matrix.rows(), matrix.cols()));
  const InterruptScope scope(work > kPromptWork ? InterruptScope::Current() : nullptr);
  try {
    return SpectralNormBound(matrix, slack);
  } catch (const Interrupted&) {
    return matrix.norm() * (1 + static_cast<double>(matrix.size()) * kEpsilon);
  }
}

}  // namespace nadir
