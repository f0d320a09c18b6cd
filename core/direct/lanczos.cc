#include "core/direct/lanczos.h"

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
