// Conjugate gradients for A x = b, with A symmetric and positive semidefinite.
#pragma once

#include <functional>

#include "core/linalg/vector.h"

namespace nadir {

using LinearMap = std::function<Vector(const Vector&)>;

class ConjugateGradient {
 public:
  // Starts from x = 0. `precondition` approximates A's inverse; without it, x stays in A's range.
  ConjugateGradient(LinearMap multiply, Vector b, LinearMap precondition = nullptr);

  // False, with nothing changed, when the residual or the curvature is exhausted.
  bool Step();
  // Steps until |b - A x| <= tolerance. Interruptible.
  void Run(double tolerance, Index most_steps);

  const Vector& x() const { return x_; }
  const Vector& residual() const { return residual_; }

 private:
  LinearMap multiply_;
  LinearMap precondition_;
  Vector x_;
  Vector residual_;
  Vector direction_;
  double last_size_ = kInfinity;  // r' M r at the last step.
};

}  // namespace nadir
