// A matrix of low rank with a dual point, and how they travel in a Point.
#pragma once

#include "core/forms/point.h"
#include "core/spectral/svd.h"

namespace nadir {

struct LowRankEstimate {
  Svd x;
  Block dual;  // Of X's shape, or empty.
};

// At least |u diag(s) v'|_*, and equal to it if u and v are what they should be.
double NuclearNorm(const Svd& x);

// In Point::parts.
Point ToPoint(LowRankEstimate estimate);
// From that, or from the toolbox's point, whose variables are the entries column by column.
LowRankEstimate EstimateAt(const Point& point, Index rows, Index columns);

// A tensor is in C order, so each of these has the other's transposed shape. The first copies
// nothing.
Tensor TransposedTensor(Block block);
Block TransposedBlock(const Tensor& tensor);

}  // namespace nadir
