#pragma once

#include <optional>

#include "core/losses/loss.h"
#include "core/losses/weighted_quantile.h"

namespace nadir {

// f = max(above (y - z), below (z - y)): the costs of a response above and below its score.
// f*(s) = s y for -above <= s <= below.
class QuantileLoss final : public Loss {
 public:
  QuantileLoss(Array response, Array weights, double above, double below)
      : Loss(std::move(response), std::move(weights)), above_(above), below_(below) {}

  double above() const { return above_; }
  double below() const { return below_; }
  bool IsSmooth() const override { return false; }

  Array RowValues(const Block& scores, Block* slopes) const override {
    const auto residuals = scores.col(0).array() - response();
    if (slopes != nullptr) {
      *slopes = (weights() * (below_ * (residuals > 0).cast<double>() -
                              above_ * (residuals < 0).cast<double>()))
                    .matrix();
    }
    return (below_ * residuals).max(-above_ * residuals);
  }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    *slopes = *z > y ? below_ : (*z < y ? -above_ : 0);
    return *z == y ? 0 : *slopes / (*z - y);  // That which stops a step at the kink.
  }

  // f has none. The weights serve as the metric in which a dual point is corrected.
  Curvature CurvatureAt(const Block& /*scores*/, double /*caution*/) const override {
    return {weights().matrix()};
  }

  Block Prox(const Block& v, double rho) const override {
    return response().max(v.col(0).array() - below_ / rho).min(v.col(0).array() + above_ / rho);
  }

  double Conjugate(const Block& duals) const override {
    if (LargestScale(duals) < 1 - kRounding) return kInfinity;
    return (duals.col(0).array() * response()).sum();
  }

  double LargestScale(const Block& duals) const override {
    const Array row_slopes = PerWeight(duals);
    return 1 / std::max({1.0, row_slopes.maxCoeff() / below_, -row_slopes.minCoeff() / above_});
  }

  Vector BestConstant() const override {
    if (!quantile_) quantile_ = WeightedQuantile(response(), weights(), above_ / (above_ + below_));
    return Vector::Constant(1, *quantile_);
  }

 private:
  double above_;
  double below_;
  mutable std::optional<double> quantile_;  // Found on first use.
};

}  // namespace nadir
