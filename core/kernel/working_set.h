// Solving the dual on a few hundred variables, whose kernel matrix is at hand.
#pragma once

#include "core/kernel/box.h"
#include "core/linalg/gemm.h"

namespace nadir::kernel {

inline constexpr Index kFirstWorkingRows = 512;
inline constexpr Index kMostWorkingRows = 2048;

// At most `size` variables: free ones, newest first from the `last` set, and the worst violators.
Indices ChooseWorkingSet(const Box& box, const Box::Standing& standing, IndexSpan last, Index size);

// The rows and columns of the matrix for a set of this size, with room to spare.
inline Index PaddedSize(Index size) { return (size / 16 + 1) * 16; }

struct Effort {
  double cycles = 0;
  bool has_converged = false;
};

// Moves box.beta until the violation is within `tolerance`, or for a limited time; box.gradient is
// then void. `matrix` has the PaddedSize, K in its corner and zeros elsewhere, and is overwritten.
// Interruptible.
template <class Real>
Effort SolveWorkingSet(MatrixOf<Real>& matrix, Box& box, double tolerance);

// The two methods behind it. Both keep sum(beta) and box.gradient, take the Hessian with its ridge,
// and stop after about `cycles`.

// Whether a step that adds terms of this size to the gradient leaves only their rounding there.
template <class Real>
bool IsRunaway(double terms) {
  return !(terms * std::numeric_limits<Real>::epsilon() < 1000);
}

// Sequential minimal optimisation, with the second-order choice of Fan, Chen and Lin.
template <class Real>
Effort TakePairSteps(const MatrixOf<Real>& hessian, Box& box, double tolerance, double cycles);
// An active-set method, which ill conditioning does not slow.
Effort TakeNewtonSteps(const Block& hessian, Box& box, double tolerance, double cycles);

}  // namespace nadir::kernel
