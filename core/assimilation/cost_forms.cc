#include "core/assimilation/cost_forms.h"

#include "core/forms/smooth.h"

namespace nadir::assimilation {
namespace {

// The steps of a run magnify each other's rounding.
constexpr double kRunRounding = 1e-10;

ResidualForm::Jacobian JacobianOf(Cost& cost, const Vector& control) {
  const auto at = std::make_shared<const Vector>(control);
  const auto there = [&cost, at]() -> Cost& {
    if (!cost.window().dynamics().IsLinear()) cost.MoveTo(*at);
    return cost;
  };
  return {[there](const Vector& direction) { return there().Times(direction); },
          [there](const Vector& weights) { return there().TransposeTimes(weights); }};
}

class SmoothCost final : public SmoothForm {
 public:
  SmoothCost(Cost& cost, Curvature curvature) : cost_(cost), curvature_(curvature) {}

  double Value(const Vector& x, double /*lambda*/, Vector* gradient) const override {
    cost_.MoveTo(x);
    if (gradient != nullptr) *gradient = cost_.Gradient();
    return cost_.value();
  }

  LinearMap HessianAt(const Vector& x, double lambda) const override {
    if (curvature_ == Curvature::kGaussNewton || IsQuadratic()) {
      return [jacobian = JacobianOf(cost_, x)](const Vector& direction) {
        return jacobian.transpose_times(jacobian.times(direction));
      };
    }
    Vector base;
    Value(x, lambda, &base);
    return [this, x, base](const Vector& direction) -> Vector {
      const double length =
          1e-8 * (1 + x.lpNorm<Eigen::Infinity>()) / direction.lpNorm<Eigen::Infinity>();
      cost_.MoveTo(x + length * direction);
      return (cost_.Gradient() - base) / length;
    };
  }

  bool IsQuadratic() const override { return cost_.window().dynamics().IsLinear(); }
  double Rounding() const override { return kRunRounding; }

 private:
  Cost& cost_;
  Curvature curvature_;
};

class CostResiduals final : public ResidualForm {
 public:
  explicit CostResiduals(Cost& cost) : cost_(cost) {}

  Vector Residuals(const Vector& x, double /*lambda*/) const override {
    cost_.MoveTo(x);
    if (cost_.value() < kInfinity) return cost_.residuals();
    return Vector::Constant(cost_.residuals().size(), kInfinity);
  }
  Jacobian JacobianAt(const Vector& x, double /*lambda*/) const override {
    return JacobianOf(cost_, x);
  }
  double Rounding() const override { return kRunRounding; }

 private:
  Cost& cost_;
};

}  // namespace

std::shared_ptr<SmoothForm> CostForms::Smooth() const {
  return std::make_shared<SmoothCost>(cost_, curvature_);
}

std::shared_ptr<ResidualForm> CostForms::Residuals() const {
  return std::make_shared<CostResiduals>(cost_);
}

}  // namespace nadir::assimilation
