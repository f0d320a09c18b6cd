// The decompositions that come from LAPACK. Each runs on the calling thread unless it says
// otherwise, may be called from several threads at once, and is interruptible. Entries must be
// finite; where LAPACK then fails to converge, the values are NaN.
#pragma once

#include "core/linalg/gemm.h"

namespace nadir {

// Falling eigenvalues, and an orthonormal column for each.
template <class T>
struct Eigenpairs {
  Eigen::Matrix<T, Eigen::Dynamic, 1> values;
  MatrixOf<T> vectors;
};

// It reads the lower triangle.
Eigenpairs<double> SymmetricEigen(Block symmetric);

// u diag(s) v', with orthonormal columns in u and v, and s falling.
struct Svd {
  Block u;
  Vector s;
  Block v;

  Index rank() const { return s.size(); }
};

// Of rank min(rows, columns), which may be 0.
Svd ThinSvd(Block matrix);

// Replaces the columns, no more than there are rows, by orthonormal ones Q, and returns the upper
// triangular R for which they were Q R. Dependent columns are fine. Tall ones use our threads.
Block Orthonormalize(BlockRef columns);

// Overwrites the lower triangle with L, where L L' is the matrix, and leaves the rest. False if the
// matrix is not positive definite, which leaves the lower triangle spoilt. It uses our threads.
bool FactorIfDefinite(BlockRef symmetric);
// From that factor to the inverse of the matrix, in both triangles.
void InvertFromFactor(BlockRef factor);

}  // namespace nadir
