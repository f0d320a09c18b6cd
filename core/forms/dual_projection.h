// A dual point u bounds the objective only if Z_j'u = 0 for every variable that is free: not
// penalised, and not at a bound. This moves u there, by the Newton step on those variables.
#pragma once

#include "core/forms/composite.h"
#include "core/linalg/cholesky.h"

namespace nadir {

class DualProjection {
 public:
  explicit DualProjection(const Composite& form) : form_(form) {}

  // Adds H Z d to `duals` for the Newton step d on `free`, and returns d. It may fall short, when
  // interrupted too, so the caller checks the result against Rounding. `size` is Size(duals).
  Vector Project(IndexSpan free, const Block& scores, Block& duals, double size);

  // sqrt(sum u^2 / w).
  double Size(const Block& duals) const;
  // An entry of Z'u below this is rounding, for duals of that size.
  double Rounding(Index variable, double size) const;

 private:
  // The steps of conjugate gradients that are worth trying with no factor.
  Index StepsBeforeFactor(IndexSpan free) const;
  // Conjugate gradients until Z'u is within `allowed`. Returns whether it is.
  bool Refine(IndexSpan free, const Curvature& curvature, const Vector& allowed, Index most_steps,
              Block& duals, Vector& step) const;
  void Factor(IndexSpan free, const Curvature& curvature, Precision precision);

  Composite form_;
  // The Hessian on `factored_` at some earlier point: a preconditioner.
  Indices factored_;
  std::optional<Cholesky> factor_;
  Vector ridge_;  // What a double-precision factor adds to the diagonal.
};

}  // namespace nadir
