// The spectral norm of a matrix R that is 0 outside the known entries. `values` holds those in the
// order of entries.many().
#pragma once

#include "core/nuclear/known_entries.h"

namespace nadir {

// From below, by Lanczos steps on R'R. They go on until the estimate settles to a small share of
// its excess over `level`, or of accuracy x level if that is more. Interruptible.
double EstimateNorm(const BothWays& entries, const Vector& values, double level, double accuracy);

// A proof takes a Cholesky factor of the size of the matrix's shorter side, up to this.
inline constexpr Index kMostLinesToProve = 4096;

// From above, proven, and about the share `slack` over an `estimate` that is right. Interruptible.
double BoundNorm(const BothWays& entries, const Vector& values, double estimate, double slack);

}  // namespace nadir
