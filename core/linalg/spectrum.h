// The extreme eigenvalues of a symmetric, positive semidefinite map, from products with it.
#pragma once

#include "core/linalg/conjugate_gradient.h"

namespace nadir {

// Both are 0 for the zero map.
struct Spectrum {
  double least = 0;    // Leaving out those that are 0. An estimate from above.
  double largest = 0;  // With a margin of 1%, so seldom too low.
};

// By Lanczos steps until the estimates settle: some 10 to 30 products for the largest, and about
// sqrt(largest / least) for both. Interruptible.
double LargestEigenvalue(const LinearMap& multiply, Index size);
// `hint` is a vector in the map's range that is rich in the least eigenvalues, such as a gradient.
Spectrum EstimateSpectrum(const LinearMap& multiply, const Vector& hint);

}  // namespace nadir
