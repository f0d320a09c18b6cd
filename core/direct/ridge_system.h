// Ridge regression as a linear system (H + l2 I) v = b on the shorter side of the data.
//
// Let A be the penalised columns and y the response, both weighted, with the span of the free
// columns projected out. If A is tall, H = A'A, b = A'y and the coefficients are v. If it is wide,
// H = A A', b = y and they are A'v.
#pragma once

#include "core/direct/column_space.h"

namespace nadir {

// An approximate solution.
struct RidgeAnswer {
  Vector v;
  Vector residual;       // r = b - (H + l2 I) v.
  double curvature = 0;  // r'H r.
};

// Every method that reads the data is interruptible.
class RidgeSystem {
 public:
  explicit RidgeSystem(const Composite& form);

  const WeightedMatrix& matrix() const { return matrix_; }
  const Vector& b() const { return b_; }
  // H v, from H itself once it is formed.
  Vector Multiply(const Vector& v) const;

  void Form();
  bool IsFormed() const { return gram_.size() > 0; }
  // Whether H is too uneven, beside l2, for any method that is sensitive to the columns' scales.
  bool IsStiff(double l2) const { return size_ > 1e9 * l2; }
  // Needs H formed.
  RidgeAnswer SolveByCholesky(double l2) const;

  // The objective at a v with b'v = alignment, whose residual has this length and is orthogonal to
  // v.
  double Objective(double alignment, double residual, double l2) const;
  // The duality gap, not relative, for a residual of this length and curvature.
  double Gap(double residual, double curvature, double l2) const;
  // Without reading the data, and so with an allowance for the rounding in H.
  Certificate Certify(const RidgeAnswer& answer, double l2) const;

  // The penalised coefficients of each column v.
  Block Coefficients(const Block& v) const;
  // The model with those and the best free coefficients.
  Point ToPoint(const Vector& coefficients) const;

 private:
  // Takes out the span of the free columns.
  Block Project(Block vectors) const;

  Index variables_;
  WeightedMatrix matrix_;  // Before the projection.
  ColumnSpace free_;
  Block overlaps_;            // matrix_' Q, for the free columns' basis Q.
  Vector free_response_;      // Q' times the response.
  double response_size_ = 0;  // |y|^2.
  double size_ = 0;           // The sum of the squares in matrix_.
  double rounding_ = 0;       // Of products with the data, relative to the sizes above.
  Vector b_;
  Block gram_;
};

}  // namespace nadir
