// The Cholesky factor L L' of a positive semidefinite matrix that gains and loses variables.
#pragma once

#include "core/linalg/growing_square.h"

namespace nadir {

class Cholesky {
 public:
  // Factors the matrix with its diagonal raised by the share `damping`, so that a singular matrix
  // has a factor too. A pivot that rounding pushes lower than that share is raised to it.
  explicit Cholesky(double damping) : damping_(damping) {}

  Index size() const { return factor_.size(); }
  // L, whose entries above the diagonal are undefined.
  GrowingSquare::View lower() const { return factor_.view(); }

  // Adds variables at the end. `columns` holds their columns of the enlarged matrix, and is
  // overwritten. Interruptible, after which the factor is unusable.
  void Append(BlockRef columns);
  // Keeps the first `size` variables.
  void Truncate(Index size) { factor_.Resize(size); }
  // Removes the variables at the rising `positions`, in O(positions * size^2).
  void Remove(IndexSpan positions);

  // vectors <- (L L')^-1 vectors.
  void Solve(BlockRef vectors) const;

  // vectors <- L^-1 vectors, with as many leading variables as `vectors` has rows.
  void SolveLower(BlockRef vectors) const;
  // vectors <- L'^-1 vectors.
  void SolveUpper(BlockRef vectors) const;

 private:
  void FactorColumns(Index first, const Vector& least_pivots);
  void Absorb(Index j, BlockRef extra);

  double damping_;
  GrowingSquare factor_;
};

}  // namespace nadir
