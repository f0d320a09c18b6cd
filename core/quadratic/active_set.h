// Solves a Subproblem with an explicit H: Newton steps on the variables whose terms are smooth,
// each followed by an exact search along its projection. A Cholesky factor follows those variables
// as they come and go, from one subproblem to the next too.
#pragma once

#include "core/linalg/cholesky.h"
#include "core/quadratic/quadratic_model.h"

namespace nadir {

class ActiveSet {
 public:
  // H is `hessian` with its diagonal raised by the share `damping`.
  ActiveSet(const GrowingSquare& hessian, double damping)
      : hessian_(hessian), damping_(damping), factor_(damping) {}

  // Follows the Hessian as it keeps only the variables at the rising `positions`.
  void Keep(IndexSpan positions);
  // `is_near` says that the start is a good guess, so that what it violates is freed at once.
  Vector Minimize(const Subproblem& problem, bool is_near = false);
  // That of the quadratic without the terms, at the last solution.
  Vector Gradient() const;

 private:
  static constexpr double kLongestStep = 2;  // In Newton steps.

  void Solve(double needed, bool is_near);
  // Frees the fixed variables that violate optimality. Returns whether there were any.
  bool Release(double needed);
  void UpdateFactor();
  Vector NewtonDirection(double accuracy);
  // Returns whether it fixed a variable.
  bool Search(const Vector& newton_direction);
  // (H + l2) times a direction that is given on the factor's variables.
  Vector Times(const Vector& direction) const;
  // The objective's slope in each of the factor's variables.
  Vector Slopes() const;

  const GrowingSquare& hessian_;
  double damping_;
  Cholesky factor_;
  Indices factored_;                 // The factor's variables; -1 for one that is gone.
  std::vector<double> factored_l2_;  // The L2 weights that they were factored with.
  Index steps_lost_ = 0;             // To those being out of date.

  // The state of Minimize.
  std::vector<Term> terms_;
  Vector x_;
  Vector gradient_;  // Of all but the L1 terms.
  // A free variable stays in [floor, ceiling], on which its term is smooth. They are equal for a
  // fixed one.
  Vector floor_;
  Vector ceiling_;
};

}  // namespace nadir
