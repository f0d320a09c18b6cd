#include "core/margin/margin_form.h"

#include "core/losses/one_sided.h"
#include "core/losses/weighted_quantile.h"
#include "core/margin/overlap.h"

namespace nadir {

Point MarginPoint::ToPoint() const {
  Point point{Where(x.size(), [&](Index j) { return x[j] != 0; })};
  point.values = Gather(x, point.variables);
  point.dual = alpha;
  return point;
}

MarginForm::MarginForm(const Features& features, TwoClasses classes, const SvmSettings& settings)
    : features_(features),
      classes_(std::move(classes)),
      settings_(settings),
      matrix_(features, classes_, settings.has_intercept),
      last_w_(Vector::Zero(features.columns)),
      last_scores_(Array::Zero(matrix_.rows())) {}

MarginPoint MarginForm::Read(const Point& point) const {
  MarginPoint read{point.Dense(matrix_.features() + 1)};
  if (!settings_.has_intercept) read.x[matrix_.features()] = 0;
  if (point.dual.size() == matrix_.rows()) read.alpha = point.dual;
  return read;
}

const Array& MarginForm::Scores(const Vector& x) {
  if (const auto w = x.head(last_w_.size()); w != last_w_) {
    last_scores_ = matrix_.Dots(matrix_.all(), w);
    last_w_ = w;
  }
  return last_scores_;
}

Array MarginForm::Margins(const Vector& x) {
  return matrix_.signs() * (Scores(x) + x[matrix_.features()]);
}

double MarginForm::Objective(const Vector& x, const Array& margins, double lambda) const {
  const auto w = x.head(matrix_.features());
  const double penalty = settings_.is_l1 ? w.lpNorm<1>() : w.squaredNorm() / 2;
  if (lambda == 0) return penalty;
  const auto slacks = (1 - margins).max(0);
  return penalty +
         (settings_.is_squared ? (weights() * slacks.square()).sum() : (weights() * slacks).sum()) /
             lambda;
}

// The loss bends where c = signs_i - scores_i, each time by the row's weight. Of an interval of
// best intercepts this is the middle, as in LIBSVM.
void MarginForm::ChooseIntercept(Vector& x) {
  if (!settings_.has_intercept || settings_.is_squared) return;
  const Array bends = matrix_.signs() - Scores(x);
  if (!bends.allFinite()) return;
  const double positive = (weights() * matrix_.signs().max(0)).sum();
  const double least = WeightedQuantile(bends, weights(), positive / weights().sum());
  double passed = 0;
  double next = kInfinity;
#pragma omp simd reduction(+ : passed) reduction(min : next)
  for (Index i = 0; i < bends.size(); ++i) {
    passed += bends[i] <= least ? classes_.weights[i] : 0;
    next = std::min(next, bends[i] > least ? bends[i] : kInfinity);
  }
  x[matrix_.features()] =
      passed <= positive * (1 + 1e-12) && next < kInfinity ? (least + next) / 2 : least;
}

void MarginForm::Stretch(Vector& x, double lambda) {
  const Index last = matrix_.features();
  const Array margins = Margins(x);
  const double* signs = classes_.signs.data();
  double negative = kInfinity;  // The least margin of each class.
  double positive = kInfinity;
#pragma omp simd reduction(min : negative, positive)
  for (Index i = 0; i < margins.size(); ++i) {
    const double margin = margins[i];
    negative = std::min(negative, signs[i] < 0 ? margin : kInfinity);
    positive = std::min(positive, signs[i] > 0 ? margin : kInfinity);
  }
  if (!settings_.has_intercept) negative = positive = std::min(negative, positive);
  const double narrowest = (negative + positive) / 2;
  if (!(narrowest > 0 && narrowest < kInfinity)) return;
  Vector stretched = x;
  stretched[last] += (negative - positive) / 2;
  stretched /= narrowest;
  // Rounding in the margins would be a loss, which a large C magnifies.
  const double size = std::abs(x[last]) + std::abs(negative) + std::abs(positive);
  stretched *= 1 + 64 * kEpsilon * size / narrowest;
  const double objective = Objective(stretched, {}, 0);
  if (std::isfinite(objective) && (lambda == 0 || objective < Objective(x, margins, lambda)))
    x = std::move(stretched);
}

DualBound MarginForm::Bound(const MarginPoint& point, const Array& margins, double lambda) const {
  const double softness = Softness(lambda);
  const Array ceilings = weights() * Ceiling(lambda);
  DualBound bound{point.alpha};
  Array& alpha = bound.alpha;
  if (alpha.size() == 0) {
    alpha = weights() * (1 - margins).max(0);
    if (lambda > 0) alpha = softness > 0 ? Array(alpha / softness) : ceilings * alpha.sign();
  }
  alpha = alpha.max(0).min(ceilings);
  if (settings_.has_intercept) BalanceClasses(matrix_.signs(), ceilings, alpha);
  bound.v = matrix_.Combine(alpha);

  const auto v = bound.v.head(matrix_.features());
  const double rise = alpha.sum();
  double bend = softness > 0 ? softness * (alpha.square() / weights()).sum() : 0;
  double load = (alpha / ceilings).maxCoeff();
  if (!settings_.is_l1) bend += v.squaredNorm();
  if (settings_.is_l1 && v.size() > 0) load = std::max(load, v.lpNorm<Eigen::Infinity>());
  double multiple = 1 / std::max(load, bend / rise);
  if (!std::isfinite(multiple * rise) || !std::isfinite(bend)) multiple = bend = 0;
  bound.value = multiple > 0 ? multiple * (rise - multiple * bend / 2) : 0;
  alpha = (multiple * alpha).min(ceilings);
  bound.v *= multiple;
  return bound;
}

Certificate MarginForm::Certify(const MarginPoint& point, double lambda, DualBound* bound) {
  const Array margins = Margins(point.x);
  DualBound found = Bound(point, margins, lambda);
  Certificate certificate{.objective = Objective(point.x, margins, lambda)};
  const double larger = std::max(certificate.objective, found.value);
  certificate.gap = larger > 0 ? (certificate.objective - found.value) / larger : 0;
  if (!std::isfinite(certificate.gap) || !margins.allFinite()) certificate.gap = 1;
  if (lambda > 0) {
    certificate.gap = std::max(certificate.gap, 0.0);
  } else {
    certificate.violation = std::max(1 - margins.minCoeff(), 0.0);
    if (*certificate.violation >= 1) {
      certificate.gap = 1;  // No multiple of x separates the classes.
      if (ProvesOverlap(matrix_, point.alpha)) certificate.optimum = Optimum::kInfeasible;
    }
  }
  if (bound != nullptr) *bound = std::move(found);
  return certificate;
}

}  // namespace nadir
