#pragma once

#include "core/losses/ranged_loss.h"

namespace nadir {

// f = (z - y)^2 / 2, with f*(s) = s y + s^2 / 2.
class SquaredLoss final : public RangedLoss {
 public:
  using RangedLoss::RangedLoss;

  bool IsQuadratic() const override { return true; }

  Array RowValuesFrom(Index first, const Block& scores, Block* slopes) const override {
    const auto residuals = scores.col(0).array() - response().segment(first, scores.rows());
    if (slopes != nullptr) *slopes = (weights().segment(first, scores.rows()) * residuals).matrix();
    return residuals.square() / 2;
  }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    *slopes = *z - y;
    return 1;
  }

  Curvature CurvatureAt(const Block& /*scores*/, double /*caution*/) const override {
    return {weights().matrix()};
  }

  Block Prox(const Block& v, double rho) const override {
    return ((response() + rho * v.col(0).array()) / (1 + rho)).matrix();
  }

  double Conjugate(const Block& duals) const override {
    return (duals.col(0).array() * (response() + PerWeight(duals) / 2)).sum();
  }

  Vector BestConstant() const override {
    return Vector::Constant(1, (weights() * response()).sum() / weights().sum());
  }
};

}  // namespace nadir
