// The equations of an interior-point step, for diagonal stiffnesses D > 0 and E >= 0:
//   du = D (A dx - shifts),  E dx + A'du = forces.
// They are reduced to E + A'D A or, if A is wide, to 1/D + A (1/E) A', and solved by conjugate
// gradients, preconditioned by a Cholesky factor if there is room for one.
#pragma once

#include "core/linalg/cholesky.h"
#include "core/piecewise/submatrix.h"

namespace nadir {

class NewtonSystem {
 public:
  static constexpr Index kLargestFactor = 6000;

  struct Solution {
    Array variables;  // dx.
    Array scores;     // A dx.
    Array duals;      // du.
  };

  // `is_ridged` tells that nearly all of E stays well above 0. The reduction to E + A'D A is
  // the safer where E varies widely, so `is_careful` takes it even at several times the work.
  NewtonSystem(Submatrix matrix, bool is_ridged, bool is_careful);

  const Submatrix& matrix() const { return matrix_; }

  // `faint` is an E too small to matter, for each column. Both are interruptible.
  void SetStiffness(const Array& of_rows, const Array& of_columns, const Array& faint);
  // `accuracy` is the relative residual to aim at. A rough solve trusts the factor.
  Solution Solve(const Array& shifts, const Array& forces, double accuracy, bool is_rough) const;

 private:
  // The reduced matrix is diag(own_) + B' diag(other_) B, where B is A or A'.
  Array Across(const Array& values) const;
  Array Back(const Array& values) const;
  Vector Precondition(Vector residual) const;
  Vector SolveReduced(const Vector& right, double accuracy, bool is_rough) const;

  Submatrix matrix_;
  bool by_rows_;
  Array own_;
  Array other_;
  Block gram_;      // B' diag(other_) B, which a ridge penalty leaves unchanged.
  Array diagonal_;  // Of the reduced matrix; an estimate if there is no factor.
  std::optional<Cholesky> factor_;
};

}  // namespace nadir
