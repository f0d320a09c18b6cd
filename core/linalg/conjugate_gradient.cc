#include "core/linalg/conjugate_gradient.h"

#include "core/linalg/interrupt.h"

namespace nadir {

ConjugateGradient::ConjugateGradient(LinearMap multiply, Vector b, LinearMap precondition)
    : multiply_(std::move(multiply)),
      precondition_(std::move(precondition)),
      x_(Vector::Zero(b.size())),
      residual_(std::move(b)),
      direction_(x_) {}

bool ConjugateGradient::Step() {
  Vector direction = precondition_ ? precondition_(residual_) : residual_;
  const double size = residual_.dot(direction);
  direction += (size / last_size_) * direction_;
  const Vector product = multiply_(direction);
  const double curvature = direction.dot(product);
  if (!(size > 0 && curvature > 0)) return false;
  x_ += (size / curvature) * direction;
  residual_ -= (size / curvature) * product;
  direction_ = std::move(direction);
  last_size_ = size;
  return true;
}

void ConjugateGradient::Run(double tolerance, Index most_steps) {
  for (Index step = 0; step < most_steps && residual_.norm() > tolerance && Step(); ++step) {
    CheckInterrupt();
  }
}

}  // namespace nadir
