#include "core/forms/dual_projection.h"

#include <algorithm>

#include "core/forms/weighted_matrix.h"
#include "core/linalg/interrupt.h"

namespace nadir {

double DualProjection::Size(const Block& duals) const {
  const auto weights = form_.loss.weights().max(std::numeric_limits<double>::min());
  double sum = 0;
  for (const auto& column : duals.colwise()) sum += (column.array().square() / weights).sum();
  return std::sqrt(sum);
}

// The second term is the rounding of the data themselves, in a column far from 0.
double DualProjection::Rounding(Index variable, double size) const {
  const Design& design = form_.design;
  const Index j = variable % design.columns();
  const double center =
      std::abs(design.centers()[j]) / design.scales()[j] * design.norms()[design.ones()];
  return size * (2e-13 * design.UncenteredNorm(j) + 2e-15 * center);
}

Vector DualProjection::Project(IndexSpan free, const Block& scores, Block& duals, double size) {
  constexpr Index kLargestFactor = 5000;
  constexpr Index kAlwaysQuick = 32;
  const Index count = std::ssize(free);
  Vector step = Vector::Zero(count);
  if (count == 0) return step;

  Vector allowed(count);
  for (Index s = 0; s < count; ++s) allowed[s] = Rounding(free[s], size) / 4;
  const Curvature curvature = form_.loss.CurvatureAt(scores, 1e-3);
  const auto refine = [&](Index steps) {
    return Refine(free, curvature, allowed, steps, duals, step);
  };

  // A stopped solve still gets its bound, unless that would keep the user waiting.
  const InterruptScope scope(count > kAlwaysQuick ? InterruptScope::Current() : nullptr);
  try {
    if (!std::equal(free.begin(), free.end(), factored_.begin(), factored_.end()))
      factored_.clear();
    if (count > kLargestFactor) {
      refine(2000);
    } else if (!refine(factored_.empty() ? StepsBeforeFactor(free) : 6)) {
      const bool is_costly = form_.design.rows() * count * count > 1'000'000'000;
      for (const Precision precision : {Precision::kSingle, Precision::kDouble}) {
        if (precision == Precision::kSingle && !is_costly) continue;
        Factor(free, curvature, precision);
        if (refine(precision == Precision::kSingle ? 6 : 20)) return step;
      }
      refine(20);
    }
  } catch (const Interrupted&) {
    factored_.clear();
  }
  return step;
}

// Intercepts need two each. On sparse data, steps may take half of the factor's time.
Index DualProjection::StepsBeforeFactor(IndexSpan free) const {
  constexpr Index kFewestUseful = 16;
  const Design& design = form_.design;
  const Index count = std::ssize(free);
  if (count <= form_.outputs()) return 2 * count;
  if (!design.IsSparse()) return 0;
  double entries = 0;
  for (const OutputPart& part : form_.ByOutput(free)) entries += design.Entries(part.columns);
  const auto lines = static_cast<double>(design.rows() * form_.outputs() + count);
  const auto steps =
      static_cast<Index>(CholeskySteps(static_cast<double>(count), entries, lines) / 2);
  return steps >= kFewestUseful ? steps : 0;
}

bool DualProjection::Refine(IndexSpan free, const Curvature& curvature, const Vector& allowed,
                            Index most_steps, Block& duals, Vector& step) const {
  Vector diagonal(free.size());
  for (Index s = 0; s < diagonal.size(); ++s) {
    const double norm = form_.design.norms()[free[s] % form_.design.columns()];
    diagonal[s] = norm > 0 ? norm * norm : 1;
  }
  const auto change = [&](const Vector& d) { return curvature.Times(form_.Scores(free, d)); };
  // The ridge keeps rounding in a singular Hessian's null space from taking over the iteration.
  const auto multiply = [&](const Vector& d) {
    Vector product = form_.Correlate(free, change(d));
    if (!factored_.empty()) product += ridge_.cwiseProduct(d);
    return product;
  };
  ConjugateGradient solver(multiply, -form_.Correlate(free, duals), [&](Vector residual) -> Vector {
    if (factored_.empty()) return residual.cwiseQuotient(diagonal);
    factor_->Solve(residual);
    return residual;
  });
  const auto done = [&] { return (solver.residual().array().abs() <= allowed.array()).all(); };
  Index steps = 0;
  for (; steps < most_steps && !done() && solver.Step(); ++steps) CheckInterrupt();
  if (steps > 0) {
    duals += change(solver.x());
    step += solver.x();
  }
  return done();
}

void DualProjection::Factor(IndexSpan free, const Curvature& curvature, Precision precision) {
  Block hessian(free.size(), free.size());
  form_.Hessian(curvature, free, precision, hessian);
  ridge_ = Composite::Damping(Precision::kDouble) * hessian.diagonal();
  factor_.emplace(Composite::Damping(precision)).Append(hessian);
  factored_.assign(free.begin(), free.end());
}

}  // namespace nadir
