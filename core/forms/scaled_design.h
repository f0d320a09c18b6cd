// The matrix K = diag(sqrt(w)) Z diag(scales), on the rows of positive weight and the columns that
// are not held at 0, and the systems in K'K + c I. It is a view of the design.
#pragma once

#include <list>

#include "core/forms/weighted_matrix.h"
#include "core/linalg/cholesky.h"

namespace nadir {

// The scales are powers of 2, so that a variable at its bound is exactly there in both units.
enum class Scaling {
  kEachColumn,  // Every column gets a length near 1.
  kUniform      // The longest does.
};

// Vectors hold the columns of a block, one for each output, end to end.
class ScaledDesign {
 public:
  ScaledDesign(const Composite& form, Scaling scaling);

  // The problem's variable behind each of K's, and what K's is multiplied by to give it.
  const Indices& variables() const { return variables_; }
  const Vector& scales() const { return scales_; }

  Vector Times(const Vector& x) const { return Weigh(Scores(x)); }
  Vector TransposeTimes(const Vector& u) const { return Correlate(Spread(u)); }
  // The same without the weights, on all the design's rows.
  Block Scores(const Vector& x) const;
  Vector Correlate(const Block& duals) const;
  Vector Weigh(const Block& scores) const;
  Block Spread(const Vector& u) const;

  // The rest is interruptible, and works with H: K K' if K is wide, else K'K.
  bool IsWide() const { return matrix_.IsWide(); }
  // Whether H is formed, once, and factored for each shift. If not, conjugate gradients go on from
  // the last solution, and gain a few digits on it.
  bool Factors() const { return factors_; }
  Vector GramTimes(const Vector& v);
  // (H + shift I)^-1 b.
  Vector Solve(Vector b, double shift);
  int64_t factorizations() const { return factorizations_; }

 private:
  struct Factor {
    double shift;
    Cholesky cholesky;
  };

  const Block& Gram();
  Block RowGram() const;
  const Cholesky& FactorAt(double shift);

  Composite form_;
  WeightedMatrix matrix_;
  Indices variables_;
  Vector scales_;
  bool factors_;
  Block gram_;
  std::list<Factor> cache_;  // The last used comes first.
  int64_t factorizations_ = 0;
  Vector last_solution_;
};

}  // namespace nadir
