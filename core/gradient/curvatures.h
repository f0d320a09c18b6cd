// L and mu, the largest and least curvature of a smooth function: the user's, or else estimates
// from its Hessian.
#pragma once

#include "core/gradient/line_search.h"
#include "core/linalg/spectrum.h"
#include "core/types/spec.h"

namespace nadir {

// The user's step, or 1 / L for their L. It is finite, so that halving shortens it.
std::optional<double> GivenStep(const MethodOptions& method);

class Curvatures {
 public:
  // A given step stands for 1 / L.
  explicit Curvatures(const MethodOptions& method);

  // Call it before each step. It estimates at the first, and where the Hessian changes with the
  // point, again at ever longer intervals. Interruptible.
  void Update(const SmoothForm& form, double lambda, const Iterate& iterate);
  // After a step that L should have made safe, and did not.
  void Raise() { spectrum_.largest *= 2; }

  bool IsLargestGiven() const { return largest_.has_value(); }
  double largest() const { return largest_.value_or(spectrum_.largest); }
  double least() const { return std::min(least_.value_or(spectrum_.least), largest()); }
  // mu / L, or 1 / kappa.
  double Ratio() const { return least() / largest(); }

 private:
  std::optional<double> largest_;
  std::optional<double> least_;
  Spectrum spectrum_;
  int64_t steps_ = 0;
  int64_t next_estimate_ = 0;
};

}  // namespace nadir
