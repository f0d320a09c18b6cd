#include "core/recovery/constrained.h"

#include "core/driver/driver.h"
#include "core/forms/dual_projection.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

// Whether A'u, given as `pulls`, is 0 up to rounding.
bool IsOrthogonal(const Composite& form, const Vector& pulls, double dual_norm) {
  const DualProjection projection(form);
  for (Index j = 0; j < pulls.size(); ++j) {
    if (std::abs(pulls[j]) > projection.Rounding(j, dual_norm)) return false;
  }
  return true;
}

double Ratio(double part, double whole) { return part > 0 ? part / whole : 0; }

}  // namespace

Constrained::Constrained(const Spec& spec, const Composite& data)
    : form(data),
      y(data.loss.response()),
      kind(spec.problem == "l1-ball"         ? Kind::kL1Ball
           : spec.problem == "basis-pursuit" ? Kind::kBasisPursuit
                                             : Kind::kLinearSystem),
      limit(spec.recovery.radius.value_or(spec.recovery.epsilon.value_or(0))),
      tolerance(Tolerance(spec)) {}

double Constrained::Violation(double residual_norm) const {
  return Ratio(residual_norm - limit, y.isZero(0) ? 1 : y.norm());
}

bool Constrained::IsOutOfReach(double residual_norm) const {
  constexpr double kRounding = 1e-12;
  return kind != Kind::kL1Ball && Violation(residual_norm) > std::max(tolerance, kRounding);
}

Certificate Constrained::Certify(const Point& point, double doubt) const {
  const Vector residual = Residual(point);
  const Vector u = (point.dual.size() > 0 ? point.dual : residual).stableNormalized();
  Vector pulls = form.design.Correlate(u).topRows(form.design.ones()).cwiseAbs();
  const bool is_orthogonal = IsOrthogonal(form, pulls, 1);
  pulls += doubt * form.design.norms().head(pulls.size());
  const double largest_pull = pulls.lpNorm<Eigen::Infinity>();
  const double size = point.values.lpNorm<1>();
  const double along = y.dot(u);

  Certificate certificate{.violation = Violation(residual.norm())};
  double bound = 0;
  if (kind == Kind::kL1Ball) {
    certificate.objective = residual.squaredNorm() / 2;
    certificate.violation = Ratio(size - limit, limit > 0 ? limit : size);
    // A radius that is far from binding would only magnify the rounding in A'u.
    const double radius = is_orthogonal ? std::min(limit, size) : limit;
    bound = std::pow(std::max(along - radius * largest_pull, 0.0), 2) / 2;
    if (certificate.objective <= kNegligibleObjective * y.squaredNorm() / 2) {
      bound = certificate.objective;
    }
  } else if (kind == Kind::kBasisPursuit) {
    certificate.objective = size;
    if (!is_orthogonal) bound = Ratio(along - limit, largest_pull);
  } else {
    certificate.objective = point.values.squaredNorm() / 2;
    if (!is_orthogonal) bound = std::pow(along / pulls.norm(), 2) / 2;
  }
  if (is_orthogonal && IsOutOfReach(along)) certificate.optimum = Optimum::kInfeasible;
  certificate.gap = certificate.objective > 0 ? 1 - bound / certificate.objective : 0;
  return certificate;
}

}  // namespace nadir
