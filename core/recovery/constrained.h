// The three recovery problems, on A = the design and y = the response, and their certificates.
//
// A point's dual u has an entry for each row, and only its direction counts. At the best multiple:
//   l1-ball         optimum >= (y'u - T |A'u|_inf)^2 / (2 |u|^2)
//   basis-pursuit   optimum >= (y'u - E |u|) / |A'u|_inf
//   linear-system   optimum >= (y'u)^2 / (2 |A'u|^2)
// If A'u = 0, then no x brings |A x - y| below y'u / |u|, which can prove the last two infeasible.
#pragma once

#include "core/forms/composite.h"

namespace nadir {

struct Constrained {
  enum class Kind { kL1Ball, kBasisPursuit, kLinearSystem };

  // `data` has a squared loss, weights of 1 and an L1 penalty.
  Constrained(const Spec& spec, const Composite& data);

  Vector Residual(const Point& point) const { return y - form.Scores(point).col(0); }
  // The relative violation of |A x - y| <= E by a residual of this norm.
  double Violation(double residual_norm) const;
  // Whether a least-squares residual of this norm leaves no x within the tolerance.
  bool IsOutOfReach(double residual_norm) const;
  // From the data, in two passes. A point without a dual takes its residual. Each entry of A'u
  // is taken to be larger by `doubt` times its column's length.
  Certificate Certify(const Point& point, double doubt = 0) const;

  Composite form;
  Vector y;
  Kind kind;
  double limit;  // T or E.
  double tolerance;
};

}  // namespace nadir
