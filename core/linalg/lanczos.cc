#include "core/linalg/lanczos.h"

#include "core/linalg/interrupt.h"
#include "core/linalg/lines.h"

namespace nadir {

Lanczos::Lanczos(LinearMap multiply, Vector b)
    : multiply_(std::move(multiply)), next_(std::move(b)) {
  Step();
}

void Lanczos::Step() {
  const double length = next_.norm();
  Vector vector = next_.normalized();
  next_ = multiply_(vector);
  if (!basis_.empty()) next_ -= length * basis_.back();
  diagonal_.push_back(next_.dot(vector));
  next_ -= diagonal_.back() * vector;
  lengths_.push_back(length);
  basis_.push_back(std::move(vector));
}

void Lanczos::RunTo(Index count) {
  while (steps() < count && !IsExhausted()) {
    CheckInterrupt();
    Step();
    basis_[steps() - 2] = Vector();
  }
}

bool Lanczos::IsExhausted() const {
  return !(next_.norm() > 1e-10 * AsVector(diagonal_).maxCoeff());
}

// By bisection: the negative pivots of T - x I count the eigenvalues below x (Sturm).
double Lanczos::RitzValue(Index rank) const {
  double low = 0;
  double high = 4 * AsVector(diagonal_).maxCoeff();
  for (int halving = 0; halving < 60; ++halving) {
    const double x = (low + high) / 2;
    Index below = 0;
    double pivot = kInfinity;
    for (Index k = 0; k < steps(); ++k) {
      pivot = diagonal_[k] - x - lengths_[k] * lengths_[k] / pivot;
      below += pivot < 0 ? 1 : 0;
    }
    (below > rank ? high : low) = x;
  }
  return high;
}

// v leaves out the last vector of the basis, along which its residual then lies.
Lanczos::Estimate Lanczos::At(double shift) const {
  const Index size = steps() - 1;
  Vector y(size);
  Vector pivots(size);
  double rest = lengths_[0];
  for (Index k = 0; k < size; ++k) {
    pivots[k] = diagonal_[k] + shift - (k > 0 ? lengths_[k] * lengths_[k] / pivots[k - 1] : 0);
    pivots[k] = std::max(pivots[k], shift);
    y[k] = rest / pivots[k];
    rest = -lengths_[k + 1] * y[k];
  }
  for (Index k = size - 2; k >= 0; --k) y[k] -= lengths_[k + 1] / pivots[k] * y[k + 1];
  const double alignment = size > 0 ? lengths_[0] * y[0] : 0;
  return {std::move(y), alignment, rest};
}

Vector Lanczos::Combine(const Vector& coordinates) const {
  std::vector<const double*> lines;
  for (Index k = 0; k < coordinates.size(); ++k) lines.push_back(basis_[k].data());
  Vector sum = Vector::Zero(basis_[0].size());
  AddCombinations<double>(lines, 0, coordinates, sum);
  return sum;
}

}  // namespace nadir
