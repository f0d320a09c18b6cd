// The form sum_i w_i f_i(x) + g(x), for methods that look at a few terms at a time. The weights sum
// to 1, g is convex and separable, and lambda weighs it. An f_i need not be smooth.
#pragma once

#include <variant>

#include "core/design/rows.h"
#include "core/losses/loss.h"
#include "core/penalties/term.h"

namespace nadir {

using TermSpan = std::span<const int32_t>;

// Holds work space, and so serves one thread.
template <class Real>
class BatchGradient {
 public:
  virtual ~BatchGradient() = default;
  // gradient = the sum over i in `terms` of shares[i] times a subgradient of f_i at x. Linear terms
  // of one output also add shares[i] times their slope to tally[i], unless that is null.
  virtual void Compute(TermSpan terms, const double* shares, const Real* x, Real* gradient,
                       double* tally) = 0;
};

// The methods step in the precision that the form chooses.
using AnyBatchGradient =
    std::variant<std::unique_ptr<BatchGradient<double>>, std::unique_ptr<BatchGradient<float>>>;

// Typical sizes, from which steps are set. Think of f_i as a loss of some scores.
struct SumScales {
  double loss = 1;  // Of a model that has learned nothing.
  double bend = 1;  // The loss's curvature in a score.
  // For each variable, the mean square of a score's derivative in it.
  Vector squares;
};

// Terms f_i(x) = f(Z_i x, y_i), on which a step can cost the non-zeros of a row. Variable
// k * (features + 1) + j belongs to output k and column j, and the last column holds ones. All
// outputs have the same penalty and scales. If the rows have constants, the intercepts are free.
struct LinearTerms {
  const Rows& rows;
  const Loss& loss;
};

class FiniteSum {
 public:
  virtual ~FiniteSum() = default;

  virtual const Array& weights() const = 0;
  virtual double Objective(const Vector& x, double lambda) const = 0;
  virtual Term PenaltyAt(Index variable, double lambda) const = 0;

  virtual AnyBatchGradient MakeGradient() const = 0;
  // About the share of the variables that one term depends on.
  virtual double Density() const { return 1; }
  // Null if the terms are of another kind.
  virtual const LinearTerms* Linear() const { return nullptr; }

  virtual SumScales Scales() const = 0;
  // The sum over i in `terms` of shares[i] J_i' J_i v, for the Jacobian J_i of the term's scores.
  virtual Vector Stretch(TermSpan terms, const double* shares, const Vector& v) const = 0;
};

}  // namespace nadir
