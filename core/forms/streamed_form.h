// A differentiable Composite whose value and gradient take one pass over the data, in which dense
// data is in single precision. It is for searching, and proves nothing.
#pragma once

#include "core/design/row_pass.h"
#include "core/forms/composite.h"
#include "core/forms/smooth.h"
#include "core/losses/ranged_loss.h"

namespace nadir {

class StreamedForm final : public SmoothForm {
 public:
  // The loss is a RangedLoss, and the penalty has no L1 term and no bounds. Interruptible.
  explicit StreamedForm(const Composite& form);

  // The gradient is 0 on pinned variables.
  double Value(const Vector& x, double lambda, Vector* gradient) const override {
    return Evaluate(x, lambda, gradient, nullptr);
  }
  // The same, which also hands out Z x unless `scores` is null.
  double Evaluate(const Vector& x, double lambda, Vector* gradient, Block* scores) const;
  LinearMap HessianAt(const Vector& x, double lambda) const override;
  bool IsQuadratic() const override { return loss_.IsQuadratic(); }
  double Rounding() const override { return pass_->Rounding(); }
  // Adds the penalty's gradient at x, and returns its value. Both are linear in lambda.
  double AddPenalty(const Vector& x, double lambda, Vector& gradient) const;

 private:
  Composite form_;
  const RangedLoss& loss_;
  std::unique_ptr<RowPass> pass_;
  Indices pinned_;       // Columns.
  Indices unpenalized_;  // Likewise.
};

}  // namespace nadir
