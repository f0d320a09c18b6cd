#pragma once

#include <cmath>

#include "core/losses/ranged_loss.h"

namespace nadir {

// With s = +-1 for the response 1 or 0, f = log(1 + exp(-s z)).
// f*(-s a) = a log a + (1 - a) log(1 - a) for 0 <= a <= 1.
class LogisticLoss final : public RangedLoss {
 public:
  LogisticLoss(Array response, Array weights)
      : RangedLoss(std::move(response), std::move(weights)), signs_(2 * this->response() - 1) {}

  Array RowValuesFrom(Index first, const Block& scores, Block* slopes) const override {
    const auto signs = signs_.segment(first, scores.rows());
    const auto margins = signs * scores.col(0).array();
    const Array odds = (-margins.abs()).exp();
    const Array share = (1 + odds).inverse();
    if (slopes != nullptr) {
      slopes->resize(scores.rows(), 1);
      for (Index i = 0; i < odds.size(); ++i) {
        const double wrong = (signs[i] * scores(i, 0) > 0 ? odds[i] : 1.0) * share[i];
        (*slopes)(i, 0) = -weights()[first + i] * signs[i] * wrong;
      }
    }
    // The second term restores what rounding 1 + odds loses: Eigen's log1p is not vectorised.
    return (1 + odds).log() + (odds - ((1 + odds) - 1)) * share + (-margins).max(0);
  }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    const double sign = 2 * y - 1;
    const double odds = std::exp(-std::abs(*z));
    const double share = 1 / (1 + odds);
    *slopes = -sign * (sign * *z > 0 ? odds : 1.0) * share;
    return odds * share * share;
  }

  Curvature CurvatureAt(const Block& scores, double /*caution*/) const override {
    const Array odds = (-scores.col(0).array().abs()).exp();
    return {(weights() * odds / (1 + odds).square()).matrix()};
  }

  // The margin m solves rho (m - s v) = 1 / (1 + exp(m)). On the root's side of 0 that equation is
  // convex or concave, so Newton's method closes in from the inner side without overshooting.
  Block Prox(const Block& v, double rho) const override {
    const Array targets = signs_ * v.col(0).array();
    const Array sides = (targets > -0.5 / rho).select(signs_, -signs_);
    const Array nearest = targets.max(-targets - 1 / rho);  // A negative margin is mirrored.
    Array sizes = nearest.max(0);
    Array wrong;
    for (int step = 0; step < kMostProxSteps; ++step) {
      wrong = (1 + sizes.min(700).exp()).inverse();
      wrong = (wrong - rho * (sizes - nearest)) / (rho + wrong * (1 - wrong));
      sizes += wrong;
      if (!(wrong.maxCoeff() > kSettledStep)) break;
    }
    return (sides * sizes).matrix();
  }

  double Conjugate(const Block& duals) const override {
    const Array wrong = -signs_ * PerWeight(duals);
    if (wrong.minCoeff() < -kRounding || wrong.maxCoeff() > 1 + kRounding) return kInfinity;
    return (weights() * (XLogX(wrong.max(0)) + XLogX((1 - wrong).max(0)))).sum();
  }

  Vector BestConstant() const override {
    const double positive = (weights() * response()).sum();
    const double negative = (weights() * (1 - response())).sum();
    return Vector::Constant(1, std::log((positive > 0 ? positive : kAbsentClass) /
                                        (negative > 0 ? negative : kAbsentClass)));
  }

  Array Gains(const Block& direction) const override {
    return weights().sign() * signs_ * direction.col(0).array();
  }

 private:
  Array signs_;
};

}  // namespace nadir
