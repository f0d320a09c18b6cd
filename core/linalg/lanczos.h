// Solves (H + shift I) v = b for any number of shifts from one Krylov space, where H is symmetric
// and positive semidefinite. Each solution is the one that conjugate gradients would reach.
#pragma once

#include "core/linalg/conjugate_gradient.h"

namespace nadir {

class Lanczos {
 public:
  struct Estimate {
    Vector coordinates;    // Of v, in the basis.
    double alignment = 0;  // b'v.
    double residual = 0;   // b - (H + shift I) v is this times last().
  };

  // Takes the first step.
  Lanczos(LinearMap multiply, Vector b);

  Index steps() const { return std::ssize(basis_); }
  // The newest vector of the basis, of length 1, and last()'H last().
  const Vector& last() const { return basis_.back(); }
  double last_curvature() const { return std::abs(diagonal_.back()); }
  void Step();
  // In O(steps).
  Estimate At(double shift) const;
  Vector Combine(const Vector& coordinates) const;
  // Steps until there are this many or IsExhausted, and keeps only the newest vector, which ends
  // the use of Combine. Interruptible.
  void RunTo(Index count);

  // Whether H maps the space so far into itself, so that another step would follow only rounding.
  bool IsExhausted() const;
  // The eigenvalue of H within that space that has `rank` others below it.
  double RitzValue(Index rank) const;

 private:
  LinearMap multiply_;
  std::vector<Vector> basis_;
  Vector next_;  // The next vector of the basis, before it is normalised.
  // H in the basis is tridiagonal. lengths_[0] is |b|, and the others lie beside the diagonal.
  std::vector<double> diagonal_;
  std::vector<double> lengths_;
};

}  // namespace nadir
