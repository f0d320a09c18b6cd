// Feature columns as coordinate descent uses them for H = Z' diag(weights) Z: in single precision,
// times the roots of the weights. An intercept is eliminated, which centres them without filling in
// their zeros.
#pragma once

#include "core/design/design.h"

namespace nadir {

// The positions of the features among `columns`, in the order in which to sweep them.
Indices SweepOrder(const Design& design, IndexSpan columns);

// Slot s holds the column columns[positions[s]].
class SweepColumns {
 public:
  SweepColumns(const Design& design, const Vector& weights, IndexSpan columns, IndexSpan positions,
               bool has_intercept);
  SweepColumns(const SweepColumns&) = delete;
  SweepColumns& operator=(const SweepColumns&) = delete;

  const Indices& columns() const { return columns_; }
  const FloatColumns& floats() const { return *floats_; }
  double total_weight() const { return total_weight_; }

  // The float column's product with the roots of the weights; 0 without an intercept.
  double Sum(Index slot) const { return has_intercept_ ? floats_->sums[slot] : 0; }
  // The weighted mean of the column of Z, if there is an intercept.
  double Mean(Index slot) const {
    return Sum(slot) / total_weight_ + design_.FloatOffset(columns_[slot]);
  }
  // Its entry on the diagonal of H, kept above what rounding could make of it.
  double Curvature(Index slot) const;
  // About the multiply-adds of a product with the column.
  double Work(Index slot) const;

 private:
  const Design& design_;
  Indices columns_;
  bool has_intercept_;
  Eigen::VectorXf roots_;
  double total_weight_;
  std::unique_ptr<FloatColumns> floats_;
};

}  // namespace nadir
