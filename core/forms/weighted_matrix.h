// The matrix A = diag(sqrt(w)) Z on some columns of a design and its rows of positive weight, or
// the transpose of that. It is a view of the design.
#pragma once

#include "core/forms/composite.h"
#include "core/linalg/conjugate_gradient.h"

namespace nadir {

class WeightedMatrix {
 public:
  WeightedMatrix(const Design& design, Indices columns, const Array& weights);

  Index rows() const { return std::ssize(is_transposed_ ? columns_ : rows_->indices); }
  Index columns() const { return std::ssize(is_transposed_ ? rows_->indices : columns_); }
  bool IsWide() const { return columns() > rows(); }
  bool IsSparse() const { return design_->IsSparse(); }
  WeightedMatrix Transposed() const;
  // This matrix or its transpose, whichever is not wide.
  WeightedMatrix Tall() const { return IsWide() ? Transposed() : *this; }
  // The columns at these rising positions.
  WeightedMatrix Select(IndexSpan positions) const;

  // A coefficients.
  Block Multiply(const Block& coefficients) const { return Apply(coefficients, is_transposed_); }
  // A' vectors.
  Block Correlate(const Block& vectors) const { return Apply(vectors, !is_transposed_); }
  // The same with less rounding, for a dense matrix that is not transposed.
  Block CorrelateFinely(const Block& vectors) const;
  Block Dense() const;
  // A'A. Interruptible.
  Block Gram(Precision precision = Precision::kDouble) const;
  // How far each column may be from the true one, because its numbers were rounded before centring.
  Vector CenteringNoise() const;

  // Whether the Gram matrix of the shorter side takes modest memory, or no more than the data.
  bool CanFactor() const;
  // The time to form and factor it, in pairs of products with A and A'.
  double FactoringSteps() const;
  // Whether it is sparse, and so large that conjugate gradients usually finish first.
  bool FavorsIteration() const;
  // Whether it is sparse and tall, and they finish first if it is well conditioned.
  bool MayBeQuick() const;

  // The shortest x that minimises |A x - b|, by conjugate gradients; absent if they need more
  // steps.
  std::optional<Vector> SolveIteratively(const Vector& b, Index most_steps) const;
  // The same, but absent as soon as they fall behind the pace that would beat a factorisation.
  std::optional<Vector> SolveIfQuick(const Vector& b, double accuracy = 1e-12) const;
  // The part of Probe() that A maps to rounding, which is 0 if the columns are independent. Absent
  // unless that is quick to find. So it is absent for nearly dependent columns, which conjugate
  // gradients cannot be trusted with.
  std::optional<Vector> NullProbeIfQuick() const;

  // These three are for a matrix that is not transposed. The design's column behind each column:
  const Indices& design_columns() const { return columns_; }
  // sqrt(w) .* values, from the design's rows to this matrix's.
  Block Weigh(const ConstBlockRef& values) const;
  // The transpose of Weigh.
  Block Spread(const ConstBlockRef& vectors) const;

 private:
  struct Rows {
    Indices indices;
    Vector roots;  // Of their weights.
  };

  Block Apply(const Block& vectors, bool correlates) const;
  Block SparseRowGram() const;
  // For A'A x = A'b.
  ConjugateGradient NormalEquations(const Vector& b) const;

  const Design* design_;
  Indices columns_;
  std::shared_ptr<const Rows> rows_;
  bool is_transposed_ = false;
};

// A column this close to the others' span depends on them. NIST's Filip is 1e4 times further.
inline constexpr double kDependence = 5e-14;

// The most rows and columns that CanFactor allows whatever the data.
inline constexpr Index kLargestFactoredSide = 12'000;

// The time of a Cholesky factor of this side, in pairs of products with a sparse matrix that has
// these entries, and this many rows and columns together.
double CholeskySteps(double side, double entries, double lines);

// The weighted columns of a form that can move and that the penalty at `lambda` leaves alone, with
// the column of ones first; and the others that can move.
WeightedMatrix FreeColumns(const Composite& form, double lambda);
WeightedMatrix PenalizedColumns(const Composite& form);

}  // namespace nadir
