// A cheap stand-in for the Hessian of a differentiable Composite: a diagonal, or for each output
// the Gram matrix of a sample of the rows. Costs are in passes of a RowPass.
#pragma once

#include "core/forms/composite.h"
#include "core/linalg/cholesky.h"

namespace nadir {

// With several outputs, only the penalty feels what a column's coefficients have in common.
void RemoveMeanOverOutputs(Index outputs, Vector& x);

class RoughHessian {
 public:
  explicit RoughHessian(const Composite& form);

  // That of the next Sharpen. It is infinite if Gram matrices would be too large.
  double SharpeningCost() const;
  bool IsDiagonal() const { return factors_.empty(); }

  // Takes the diagonal at these scores and this L2 weight.
  void SetDiagonal(const Block& scores, double l2);
  // Takes Gram matrices, from more rows each time. Interruptible, after which it is unusable.
  void Sharpen(const Block& scores, double l2);

  // The step for this gradient. It leaves pinned variables alone, and has no mean over outputs.
  Vector Solve(const Vector& gradient) const;

 private:
  double Ridge(Index column, double l2) const { return form_.penalty.IsPenalized(column) ? l2 : 0; }

  Composite form_;
  Indices columns_;  // Those that are not pinned.
  double entries_;
  double sample_;  // The rows of the next Gram matrices.
  Block inverse_diagonal_;
  std::vector<Cholesky> factors_;
};

}  // namespace nadir
