// The Newton equations of a linear SVM: (diag(1, ..., 1, 0) + s B' W B) d = b. B is a band of A's
// rows, W holds their weights, and s is a stiffness. The band changes little from call to call.
#pragma once

#include "core/linalg/cholesky.h"
#include "core/margin/margin_form.h"

namespace nadir {

// Solves by conjugate gradients until they have cost as much as a factor, and then factors by
// columns or by rows, whichever is smaller. Inside, rows are measured from the matrix's centre.
class BandSystem {
 public:
  static constexpr Index kLargestFactor = 4096;

  explicit BandSystem(const MarginForm& form) : form_(form), matrix_(form.matrix()) {}

  // About the nanoseconds of a Gram matrix of so many rows, and of factoring it.
  static double GramWork(const SignedRows& matrix, double rows);
  static double FactorWork(double size) { return size * size * (size / 60 + 4); }

  // `band` rises. Interruptible.
  Vector Solve(Indices band, double stiffness, Vector b);

 private:
  bool IsByRows() const;
  Vector Multiply(const Vector& d) const;
  Vector Diagonal() const;
  // A stiffness of the intercept that is too small to matter, unless the band is empty.
  double Drag() const;
  // Returns the steps that it took.
  Index Iterate(const Vector& b, Index most_steps, bool may_guess, Vector& d) const;

  void AddToGram(IndexSpan rows, double sign);
  void UpdateGram();
  Block Products(IndexSpan rows) const;
  void UpdateKernel();
  // Returns a bound on the condition number.
  double Factor();
  Vector SolveFactored(Vector b) const;

  const MarginForm& form_;
  const SignedRows& matrix_;
  Indices band_;
  Array stiffness_;   // s W.
  double scale_ = 0;  // s.
  double iterated_work_ = 0;

  Indices gram_band_;
  Block gram_;  // B'W B for that band.
  Indices kernel_band_;
  Block kernel_;  // The products of that band's rows, without signs and intercept.
  Cholesky factor_{1e-13};
  Vector ones_;  // By rows: the factored matrix's inverse, times ones.
};

}  // namespace nadir
