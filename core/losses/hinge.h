// The losses of a support vector machine. The response y is +1 or -1.
#pragma once

#include "core/losses/one_sided.h"
#include "core/losses/quantile.h"

namespace nadir {

// f = max(0, 1 - y z): the quantile loss that prices only the wrong side of y.
class HingeLoss final : public QuantileLoss, public OneSided {
 public:
  HingeLoss(const Array& signs, Array weights)
      : QuantileLoss(signs, std::move(weights), 1, 0, signs) {}

  std::unique_ptr<QuantileLoss> OnRows(IndexSpan rows, Array weights) const override {
    return std::make_unique<HingeLoss>(Gather(response(), rows), std::move(weights));
  }
  double Tail() const override { return (1 - std::abs(response().mean())) / 2; }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    const double slack = 1 - y * *z;
    *slopes = slack > 0 ? -y : 0;
    return slack > 0 ? 1 / slack : 0;
  }

  Vector BestConstant() const override {
    return Vector::Constant(1, (weights() * response()).sum() > 0 ? 1 : -1);
  }

  void MakeFeasible(bool has_intercept, Block& duals) const override {
    OneSided::MakeFeasible(response(), weights(), has_intercept, duals);
  }
};

// f = max(0, 1 - y z)^2. f*(-y a) = a^2 / 4 - a for a >= 0.
class SquaredHingeLoss final : public Loss, public OneSided {
 public:
  using Loss::Loss;

  Array RowValues(const Block& scores, Block* slopes) const override {
    const Array slacks = Slacks(scores).max(0);
    if (slopes != nullptr) *slopes = (-2 * weights() * response() * slacks).matrix();
    return slacks.square();
  }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    const double slack = 1 - y * *z;
    *slopes = -2 * y * std::max(slack, 0.0);
    return slack > 0 ? 2 : 0;
  }

  Curvature CurvatureAt(const Block& scores, double caution) const override {
    const Array slacks = Slacks(scores);
    return {(2 * (slacks >= 0).select(weights(), weights() * caution / (1 - slacks))).matrix()};
  }

  Block Prox(const Block& v, double rho) const override {
    return v + (response() * Slacks(v).max(0) * (2 / (2 + rho))).matrix();
  }

  double Conjugate(const Block& duals) const override {
    const Array pulls = -response() * PerWeight(duals);
    if (pulls.minCoeff() < -kRounding) return kInfinity;
    return (weights() * pulls * (pulls / 4 - 1)).sum();
  }

  Vector BestConstant() const override {
    return Vector::Constant(1, (weights() * response()).sum() / weights().sum());
  }

  void MakeFeasible(bool has_intercept, Block& duals) const override {
    OneSided::MakeFeasible(response(), Array::Constant(duals.rows(), kInfinity), has_intercept,
                           duals);
  }

 private:
  Array Slacks(const Block& scores) const { return 1 - response() * scores.col(0).array(); }
};

}  // namespace nadir
