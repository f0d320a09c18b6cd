// Ridge regression as a linear system (H + l2 I) v = b on the shorter side of the data.
//
// Let A be the penalised columns and y the response, both weighted, with the span of the free
// columns projected out. If A is tall, H = A'A, b = A'y and the coefficients are v. If it is wide,
// H = A A', b = y and they are A'v.
#pragma once

#include "core/direct/column_space.h"
#include "core/direct/lanczos.h"

namespace nadir {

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
  // These two need H formed.
  double Trace() const { return gram_.trace(); }
  Vector SolveByCholesky(double l2) const;

  // The objective at a Lanczos estimate, and its duality gap.
  double Objective(const Lanczos::Estimate& estimate, double l2) const;
  double Gap(const Lanczos::Estimate& estimate, double l2) const;
  // The model of each column v, with its best free coefficients.
  std::vector<Point> Points(const Block& v) const;

 private:
  // Takes out the span of the free columns.
  Block Project(Block vectors) const;

  Index variables_;
  WeightedMatrix matrix_;  // Before the projection.
  ColumnSpace free_;
  Block overlaps_;            // matrix_' Q, for the free columns' basis Q.
  Vector free_response_;      // Q' times the response.
  double response_size_ = 0;  // |y|^2.
  Vector b_;
  Block gram_;
};

}  // namespace nadir
