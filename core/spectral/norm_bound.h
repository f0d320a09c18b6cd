// Proven upper bounds on the spectral norm, which certificates need and iterative methods, whose
// estimates come from below, cannot give. Interruptible.
#pragma once

#include "core/linalg/vector.h"

namespace nadir {

// Above the largest eigenvalue of a positive semidefinite matrix, of which both triangles are
// given, by about the share `slack`. The proof is a Cholesky factor of bound I - gram, rounding
// allowed for. `estimate`, from below, spares the Lanczos steps; if it is poor, that costs more
// factors.
double LargestEigenvalueBound(Block gram, double slack, double estimate = 0);

// Above the largest singular value, by about the share `slack`.
double SpectralNormBound(const ConstBlockRef& matrix, double slack);

}  // namespace nadir
