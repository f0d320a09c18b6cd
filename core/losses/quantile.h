#pragma once

#include <optional>

#include "core/losses/loss.h"
#include "core/losses/weighted_quantile.h"

namespace nadir {

// f = max(above (y - z), below (z - y)): the costs of a response above and below its score.
// f*(s) = s y for -above <= s <= below. A row whose side is -1 has the two costs swapped.
class QuantileLoss : public Loss {
 public:
  QuantileLoss(Array response, Array weights, double above, double below)
      : QuantileLoss(std::move(response), std::move(weights), above, below, {}) {}

  // The same loss on some of the rows.
  virtual std::unique_ptr<QuantileLoss> OnRows(IndexSpan rows, Array weights) const {
    return std::make_unique<QuantileLoss>(Gather(response(), rows), std::move(weights), above_,
                                          below_);
  }
  // About the share of the rows on the emptier side of a fit.
  virtual double Tail() const { return std::min(above_, below_) / (above_ + below_); }

  double above() const { return above_; }
  double below() const { return below_; }
  const Array& sides() const { return sides_; }
  bool IsSmooth() const override { return false; }

  Array RowValues(const Block& scores, Block* slopes) const override {
    const auto residuals = sides_ * (scores.col(0).array() - response());
    if (slopes != nullptr) {
      *slopes =
          (weights() * sides_ *
           (below_ * (residuals > 0).cast<double>() - above_ * (residuals < 0).cast<double>()))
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
    const auto middle = v.col(0).array() - sides_ * ((below_ - above_) / (2 * rho));
    const double reach = (above_ + below_) / (2 * rho);
    return response().max(middle - reach).min(middle + reach);
  }

  double Conjugate(const Block& duals) const override {
    if (LargestScale(duals) < 1 - kRounding) return kInfinity;
    return (duals.col(0).array() * response()).sum();
  }

  double LargestScale(const Block& duals) const override {
    const Array row_slopes = sides_ * PerWeight(duals);
    const auto scale = [](double slope, double most) { return slope > most ? most / slope : 1; };
    return std::min(scale(row_slopes.maxCoeff(), below_), scale(-row_slopes.minCoeff(), above_));
  }

  Vector BestConstant() const override {
    if (!quantile_) quantile_ = WeightedQuantile(response(), weights(), above_ / (above_ + below_));
    return Vector::Constant(1, *quantile_);
  }

 protected:
  // No sides stand for +1 in every row.
  QuantileLoss(Array response, Array weights, double above, double below, const Array& sides)
      : Loss(std::move(response), std::move(weights)),
        above_(above),
        below_(below),
        sides_(sides.size() > 0 ? sides : Array::Ones(this->response().size())) {}

 private:
  double above_;
  double below_;
  Array sides_;
  mutable std::optional<double> quantile_;  // Found on first use.
};

}  // namespace nadir
