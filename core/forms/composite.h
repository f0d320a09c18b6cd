// The form F(Z x) + g(x): a loss of linear scores, and a penalty that takes a weight lambda.
#pragma once

#include "core/design/design.h"
#include "core/forms/point.h"
#include "core/losses/loss.h"
#include "core/penalties/penalty.h"

namespace nadir {

// The variables of one output within a list.
struct OutputPart {
  Indices positions;  // In the list.
  Indices columns;    // Of the design.
};

// A view of its three parts. Variable k * design.columns() + j is column j in output k.
struct Composite {
  const Design& design;
  const Loss& loss;
  const Penalty& penalty;

  Index outputs() const { return loss.outputs(); }
  Index size() const { return design.columns() * outputs(); }
  std::vector<OutputPart> ByOutput(IndexSpan variables) const;

  // Z x, with a column for each output.
  Block Scores(IndexSpan variables, const Vector& values) const;
  Block Scores(const Point& point) const { return Scores(point.variables, point.values); }
  // Those of several points, side by side, in one pass; only in the rising `rows` if any are given.
  Block Scores(std::span<const Point* const> points, IndexSpan rows = {}) const;
  // About the norm of the rounding in the scores, which is large where coefficients cancel.
  double ScoreRounding(const Point& point) const;
  // Those entries of Z' duals.
  Vector Correlate(IndexSpan variables, const Block& duals) const;
  // The whole gradient of the loss term, from the point's dual if it has one.
  Vector Gradient(const Point& point) const;
  double Objective(const Point& point, double lambda) const;

  // The best constant scores, with every other variable as near to 0 as its bounds allow.
  Point EmptyPoint() const;

  // The Hessian of the loss term on `variables`. Interruptible.
  void Hessian(const Curvature& curvature, IndexSpan variables, Precision precision,
               BlockRef hessian) const;
  // Its rows for `variables` and columns for `others`. Interruptible.
  Block HessianColumns(const Curvature& curvature, IndexSpan variables, IndexSpan others) const;
  // The share of its diagonal to add, so that rounding leaves it positive definite.
  static double Damping(Precision precision) {
    return precision == Precision::kSingle ? 10 * kSingleGramError : 1e-12;
  }
};

}  // namespace nadir
