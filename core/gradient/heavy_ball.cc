// Polyak's heavy ball: x <- x - a grad f(x) + b (x - x_before), with q = sqrt(mu / L),
// a = 4 / (L (1 + q)^2) and b = ((1 - q) / (1 + q))^2.
//
// Those are safe only on a quadratic whose L is right. Elsewhere, once the objective rises, a
// becomes 1 / L, and each further rise drops the momentum or, if there was none, raises L.
#include "core/gradient/curvatures.h"
#include "core/gradient/gradient_methods.h"
#include "core/gradient/smooth_method.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

class HeavyBall final : public SmoothMethod {
 public:
  HeavyBall(const Forms& forms, const Start& start)
      : SmoothMethod(forms.Smooth(), start.point.Dense(forms.size())),
        method_(start.method),
        curvatures_(method_) {}

  bool MayDiverge() const override { return curvatures_.IsLargestGiven(); }

 private:
  void Restart() override {
    curvatures_ = Curvatures(method_);
    velocity_ = Vector::Zero(now().gradient.size());
    is_cautious_ = false;
  }

  bool Move() override {
    if (!method_.step || !method_.momentum) curvatures_.Update(form(), goal().lambda, now());
    for (;;) {
      CheckInterrupt();
      const double q = std::sqrt(curvatures_.Ratio());
      const double root =
          method_.momentum ? std::sqrt(*method_.momentum) : (1 - q) / (is_cautious_ ? 1 : 1 + q);
      const double length =
          method_.step.value_or(std::pow(is_cautious_ ? 1 : 1 + root, 2) / Limit(root));
      if (length == 0) return false;
      Vector velocity = root * root * velocity_ - length * now().gradient;
      Iterate next = Evaluate(now().site.x + velocity);
      if (MayDiverge() || IsSafe(next, velocity)) {
        now() = std::move(next);
        velocity_ = std::move(velocity);
        return true;
      }
      if (is_cautious_ && velocity_.isZero(0)) curvatures_.Raise();
      is_cautious_ = true;
      velocity_.setZero();
    }
  }

  // L, or more where a given momentum is too little to damp the longest step.
  double Limit(double root) const {
    const double most = std::pow(1 + root, 2) / (1.9 * (1 + root * root));
    return curvatures_.largest() * (method_.momentum ? std::max(1.0, most) : 1);
  }

  // On a quadratic the objective may swing, as long as no step meets a curvature above L.
  bool IsSafe(const Iterate& next, const Vector& step) {
    if (!Rises(next.value)) return true;
    return form().IsQuadratic() && !is_cautious_ &&
           (next.gradient - now().gradient).dot(step) <= curvatures_.largest() * step.squaredNorm();
  }

  MethodOptions method_;
  Curvatures curvatures_;
  Vector velocity_;
  bool is_cautious_ = false;
};

}  // namespace

std::unique_ptr<Algorithm> MakeHeavyBall(const Forms& forms, const Start& start) {
  return std::make_unique<HeavyBall>(forms, start);
}

}  // namespace nadir
