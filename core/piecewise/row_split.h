// The rows of a quantile fit that are kept apart, with the others merged by the side of the fit
// that they lie on. Merged rows share one dual value, which is right as long as none changes sides.
#pragma once

#include "core/piecewise/interior_point.h"
#include "core/piecewise/smoother.h"

namespace nadir {

class RowSplit {
 public:
  // Keeps the rising `rows` apart, or all if there are none or merging the rest would not pay. It
  // keeps a view of `estimate`, whose residuals give the sides.
  RowSplit(const Design& design, const QuantileLoss& loss, const Estimate& estimate, Indices rows);

  // Whether a dense copy of `count` rows is much less work than the design, and fits beside it.
  static bool Pays(const Design& design, const Loss& loss, IndexSpan columns, double count);

  const Indices& rows() const { return rows_; }
  bool IsMerged() const { return mixtures_.size() > 0; }
  KinkedRows Problem(double outlier) const;
  // A dual value for each row of the design, from those of the problem's rows.
  Vector Spread(const Array& duals) const;
  // The merged rows that have changed sides at these residuals.
  Indices Crossed(const Array& residuals) const;

 private:
  const Design& design_;
  const QuantileLoss& loss_;
  const Estimate& estimate_;
  Indices rows_;
  // Each merged row as a sum of the design's, weighted in units of the largest weight. Equal
  // weights then add up without rounding.
  double unit_;
  Block mixtures_;
};

}  // namespace nadir
