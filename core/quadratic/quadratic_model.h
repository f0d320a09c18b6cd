// The subproblem of a proximal Newton step, and the two ways to solve it.
#pragma once

#include <functional>
#include <memory>

#include "core/forms/composite.h"

namespace nadir {

// Minimise gradient'(x - start) + (x - start)'H(x - start) / 2 + sum_s terms[s](x_s).
struct Subproblem {
  // Those of the last subproblem that remain, in their order, and then any new ones.
  IndexSpan variables;
  const Vector& start;
  const Vector& gradient;
  std::span<const Term> terms;
  // A violation this small needs no more work.
  double needed;
  // A violation this small is as much as the model can be trusted for. At least `needed`.
  double useful;
  // A likely solution, or empty.
  const Vector& guess;
  // For a concave penalty, the L1 weight that touches it at a value of variable s. A solver may use
  // it to renew the terms and go on. May be empty.
  std::function<double(Index s, double value)> l1_at;
};

// The caution of Loss::CurvatureAt, after a line search has given a step this length.
inline double NextCaution(double caution, double length) {
  return length < 0.5 ? std::clamp(10 * caution, 1e-3, 1.0) : std::max(caution / 10, 1e-6);
}

// Holds H, the Hessian of the loss term under one curvature.
class QuadraticModel {
 public:
  virtual ~QuadraticModel() = default;

  // Interruptible, after which the model is unusable.
  virtual Vector Minimize(const Subproblem& problem) = 0;
  // The multiply-adds spent on passes over the data in the last call.
  virtual double LastWork() const { return 0; }
};

// Forms H, and solves exactly by an active-set method. For up to a few thousand variables.
std::unique_ptr<QuadraticModel> MakeGramModel(const Composite& form,
                                              std::shared_ptr<const Curvature> curvature,
                                              Precision precision);

// Coordinate descent on the columns. `stiff` is where it remembers, for each output and from one
// model to the next, the variables that it found slow.
std::unique_ptr<QuadraticModel> MakeSweepModel(const Composite& form,
                                               std::shared_ptr<const Curvature> curvature,
                                               std::span<Indices> stiff);

}  // namespace nadir
