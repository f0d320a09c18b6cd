// Least-squares solutions of least norm, for a matrix A of any shape and rank.
#pragma once

#include <memory>

#include "core/direct/column_space.h"

namespace nadir {

// It factors the shorter side of A. Every method is interruptible.
class PseudoInverse {
 public:
  explicit PseudoInverse(const WeightedMatrix& matrix)
      : is_wide_(matrix.IsWide()), space_(matrix.Tall()) {}

  // The factorisation of A, or if it is wide of A'.
  const ColumnSpace& space() const { return space_; }

  // The shortest x that minimises |A x - b|.
  Solution Solve(const Block& b) { return is_wide_ ? SolveWide(b) : SolveTall(b); }
  // The shortest v that minimises |A'v - c|.
  Block SolveTransposed(const Block& c) { return (is_wide_ ? SolveTall(c) : SolveWide(c)).x; }
  // The shortest vectors that A maps to the same as x.
  Block Shorten(const Block& x);

 private:
  // For the factored matrix, and for its transpose.
  Solution SolveTall(const Block& b);
  Solution SolveWide(const Block& b);
  // The part of the vectors that lies in the factored matrix's null space.
  Block NullPart(const Block& vectors);

  bool is_wide_;
  ColumnSpace space_;
  std::unique_ptr<Design> null_design_;
  std::optional<ColumnSpace> null_space_;
};

}  // namespace nadir
