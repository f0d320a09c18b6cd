#pragma once

#include "core/losses/ranged_loss.h"
#include "core/losses/weighted_quantile.h"

namespace nadir {

// With r = z - y, f = r^2 / 2 up to |r| = delta and delta |r| - delta^2 / 2 beyond.
// f*(s) = s y + s^2 / 2 for |s| <= delta.
class HuberLoss final : public RangedLoss {
 public:
  HuberLoss(Array response, Array weights, double delta)
      : RangedLoss(std::move(response), std::move(weights)), delta_(delta) {}

  Array RowValuesFrom(Index first, const Block& scores, Block* slopes) const override {
    const auto residuals = scores.col(0).array() - response().segment(first, scores.rows());
    const Array clipped = residuals.max(-delta_).min(delta_);
    if (slopes != nullptr) *slopes = (weights().segment(first, scores.rows()) * clipped).matrix();
    return clipped * (residuals - clipped / 2);
  }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    *slopes = std::clamp(*z - y, -delta_, delta_);
    return delta_ / std::max(std::abs(*z - y), delta_);
  }

  Curvature CurvatureAt(const Block& scores, double caution) const override {
    const Array sizes = (scores.col(0).array() - response()).abs();
    return {(sizes <= delta_).select(weights(), weights() * caution * delta_ / sizes).matrix()};
  }

  Block Prox(const Block& v, double rho) const override {
    const auto moves = (v.col(0).array() - response()) / (1 + rho);
    return v - moves.max(-delta_ / rho).min(delta_ / rho).matrix();
  }

  double Conjugate(const Block& duals) const override {
    if (LargestScale(duals) < 1 - kRounding) return kInfinity;
    return (duals.col(0).array() * (response() + PerWeight(duals) / 2)).sum();
  }

  double LargestScale(const Block& duals) const override {
    return delta_ / std::max(delta_, PerWeight(duals).abs().maxCoeff());
  }

  Vector BestConstant() const override {
    return Vector::Constant(1, WeightedQuantile(response(), weights(), 0.5));
  }

 private:
  double delta_;
};

}  // namespace nadir
