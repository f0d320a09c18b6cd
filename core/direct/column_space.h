// A factorisation of a matrix A that is as accurate as QR and, for most data, as fast as Cholesky.
//
// The sound columns are a well-conditioned subset, handled by the Cholesky factor of their Gram
// matrix with refinement from the data. Gram-Schmidt takes each other column in turn, and finds it
// either a new direction of an orthonormal Q = A T, or dependent on the rest up to rounding.
#pragma once

#include "core/forms/weighted_matrix.h"
#include "core/linalg/cholesky.h"

namespace nadir {

// b = A x + residual.
struct Solution {
  Block x;
  Block residual;
};

// Every method is interruptible.
class ColumnSpace {
 public:
  // With `wants_basis` no column counts as sound, so that Q spans them all.
  explicit ColumnSpace(WeightedMatrix matrix, bool wants_basis = false);

  // Whether every column of the matrix is sound, and so they are independent.
  static bool IsSound(const WeightedMatrix& matrix);
  bool IsSound() const { return std::ssize(sound_) == matrix_.columns(); }

  const WeightedMatrix& matrix() const { return matrix_; }
  const Block& q() const { return q_; }
  const Block& t() const { return t_; }
  // The positions of the dependent columns, and for each one a vector that A maps to rounding.
  const Indices& dependent() const { return dependent_; }
  const Block& null_vectors() const { return null_vectors_; }

  // Minimises |A x - b|, with x exactly 0 on the dependent columns.
  Solution Fit(const Block& b) const;
  // The shortest v with A'v = c, for a c that allows one.
  Block Reach(const Block& c) const;

 private:
  // Returns the positions of the columns that are not sound.
  Indices FactorSoundColumns(Block gram);
  // Subtracts the sound columns times `step` from the residual, and adds it to x.
  void Move(const Block& step, Solution& solution) const;
  // Moves the part of the residual that lies in the space so far into x. Of the sound columns'
  // part, `slack` times the rounding in A x may stay.
  void Reduce(Solution& solution, double slack = 0) const;
  // For these columns, 0 = A x + residual with as little residual as the Gram matrix can tell.
  Solution Guess(IndexSpan positions, const Block& gram) const;
  // Whether A x is only rounding, in which case it records the column as dependent.
  bool Dismiss(Index position, const Vector& x, double length);
  void Orthogonalize(Indices positions, Solution batch);

  WeightedMatrix matrix_;
  Vector noise_;  // The rounding in each column.
  Indices sound_;
  WeightedMatrix sound_matrix_;
  Block sound_copy_;  // Its entries, where many products repay copying them.
  Cholesky factor_;
  double rate_ = 0;  // The share of its error that a solve with the factor may leave.
  Block q_;
  Block t_;
  Indices dependent_;
  Block null_vectors_;
};

}  // namespace nadir
