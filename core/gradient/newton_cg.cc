// Newton's method with steps by conjugate gradients, more exact as the gradient shrinks.
// Gauss-Newton is the same on |r(x)|^2 / 2, with J'J for the Hessian.
#include "core/gradient/gradient_methods.h"
#include "core/gradient/smooth_method.h"

namespace nadir {
namespace {

// The most that a step leaves of the gradient in Newton's equations, and of the slope along it.
struct Accuracy {
  double residual = 0.1;
  double slope = kAnySlope;
};

class NewtonCg final : public SmoothMethod {
 public:
  NewtonCg(std::shared_ptr<const SmoothForm> form, Vector start, Accuracy accuracy = {})
      : SmoothMethod(std::move(form), std::move(start)), accuracy_(accuracy) {}

 private:
  void Restart() override {
    first_norm_ = 0;
    idle_steps_ = 0;
  }

  bool Move() override {
    const double base = now().value;
    const double norm = now().gradient.norm();
    first_norm_ = std::max(first_norm_, norm);
    const LinearMap hessian = form().HessianAt(now().site.x, goal().lambda);
    // Keeps rounding in a singular Hessian's null space from making a huge step.
    const double ridge = 1e-13 * hessian(now().gradient).norm() / norm;
    ConjugateGradient solver([&](const Vector& d) -> Vector { return hessian(d) + ridge * d; },
                             -now().gradient);
    solver.Run(norm * std::min(accuracy_.residual, std::sqrt(norm / first_norm_)),
               10 + 4 * now().site.x.size());
    // Where the curvature is not positive from the start, the gradient leads.
    const Vector direction = solver.x().isZero(0) ? -now().gradient : solver.x();
    seems_done_ = -now().gradient.dot(direction) <= goal().tolerance * std::abs(base);
    if (!Search(direction, 1, accuracy_.slope)) return false;
    idle_steps_ = now().value < base ? 0 : idle_steps_ + 1;
    return idle_steps_ <= 3;
  }

  bool SeemsDone() const override { return seems_done_; }

  Accuracy accuracy_;
  double first_norm_ = 0;
  int idle_steps_ = 0;
  bool seems_done_ = false;
};

class SumOfSquares final : public SmoothForm {
 public:
  explicit SumOfSquares(std::shared_ptr<const ResidualForm> form) : form_(std::move(form)) {}

  double Value(const Vector& x, double lambda, Vector* gradient) const override {
    const Vector residuals = form_->Residuals(x, lambda);
    if (gradient != nullptr) *gradient = form_->JacobianAt(x, lambda).transpose_times(residuals);
    return residuals.squaredNorm() / 2;
  }

  LinearMap HessianAt(const Vector& x, double lambda) const override {
    return [jacobian = form_->JacobianAt(x, lambda)](const Vector& direction) {
      return jacobian.transpose_times(jacobian.times(direction));
    };
  }

  double Rounding() const override { return form_->Rounding(); }

 private:
  std::shared_ptr<const ResidualForm> form_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeNewtonCg(const Forms& forms, const Start& start) {
  return std::make_unique<NewtonCg>(forms.Smooth(), start.point.Dense(forms.size()));
}

std::unique_ptr<Algorithm> MakeFiniteNewton(const Forms& forms, const Start& start) {
  return std::make_unique<NewtonCg>(forms.Smooth(), start.point.Dense(forms.size()),
                                    Accuracy{.residual = 1e-3, .slope = 0.01});
}

std::unique_ptr<Algorithm> MakeGaussNewton(const Forms& forms, const Start& start) {
  return std::make_unique<NewtonCg>(std::make_shared<SumOfSquares>(forms.Residuals()),
                                    start.point.Dense(forms.size()));
}

}  // namespace nadir
