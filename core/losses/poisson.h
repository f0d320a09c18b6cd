#pragma once

#include <cmath>

#include "core/losses/ranged_loss.h"

namespace nadir {

// f = exp(z) - y z + y log y - y. With m = y + s >= 0, f*(s) = m log m - y log y - s.
// Both are written around z = log y, where their terms would cancel for large counts.
class PoissonLoss final : public RangedLoss {
 public:
  PoissonLoss(Array response, Array weights)
      : RangedLoss(std::move(response), std::move(weights)),
        pivots_((this->response() > 0).select(this->response(), 1.0)),
        log_pivots_(pivots_.log()) {}

  Array RowValuesFrom(Index first, const Block& scores, Block* slopes) const override {
    const Array means = Means(scores);
    const auto counts = response().segment(first, means.size());
    if (slopes != nullptr) *slopes = weights().segment(first, means.size()) * (means - counts);
    Array values = means;
    for (Index i = 0; i < values.size(); ++i) {
      const double y = counts[i];
      const double d = std::min(scores(i, 0), kLargestScore) - log_pivots_[first + i];
      const double series =
          d * d * (1. / 2 + d * (1. / 6 + d * (1. / 24 + d * (1. / 120 + d / 720))));
      values[i] = y > 0 && std::abs(d) < 0.01 ? y * series : means[i] - y * (1 + d);
    }
    return values;
  }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    const double mean = std::exp(std::min(*z, kLargestScore));
    *slopes = mean - y;
    return std::max(mean, y);
  }

  Curvature CurvatureAt(const Block& scores, double /*caution*/) const override {
    return {(weights() * Means(scores)).matrix()};
  }

  // z + exp(z) / rho = v + y / rho.
  Block Prox(const Block& v, double rho) const override {
    return (LogOmega(v.col(0).array() + response() / rho - std::log(rho)) + std::log(rho)).matrix();
  }

  double Conjugate(const Block& duals) const override {
    const Array slopes = PerWeight(duals);
    double sum = 0;
    for (Index i = 0; i < slopes.size(); ++i) {
      const double mean = response()[i] + slopes[i];
      if (mean < -kRounding * pivots_[i]) return kInfinity;
      const double log_ratio =
          response()[i] > 0 ? std::log1p(slopes[i] / pivots_[i]) : std::log(mean);
      sum += weights()[i] * ((mean > 0 ? mean * log_ratio : 0) + slopes[i] * (log_pivots_[i] - 1));
    }
    return sum;
  }

  Vector BestConstant() const override {
    const double mean = (weights() * response()).sum() / weights().sum();
    return Vector::Constant(1, mean > 0 ? std::log(mean) : 0);
  }

  // Only the scores of zero counts can fall for ever.
  Array Gains(const Block& direction) const override {
    const auto moves = direction.col(0).array();
    return -weights().sign() * (response() > 0).select(moves.abs(), moves);
  }

 private:
  // Scores are capped, so that a wild score in a row of weight 0 adds 0 and not NaN.
  static constexpr double kLargestScore = 700;

  static Array Means(const Block& scores) { return scores.col(0).array().min(kLargestScore).exp(); }

  Array pivots_;  // y, or 1 where y is 0.
  Array log_pivots_;
};

}  // namespace nadir
