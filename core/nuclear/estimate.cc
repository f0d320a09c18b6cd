#include "core/nuclear/estimate.h"

#include "core/linalg/interrupt.h"
#include "core/spectral/subspace.h"

namespace nadir {
namespace {

// Without the singular values that are only rounding.
Svd Factored(const Block& matrix) {
  const double noise = 1e-13 * matrix.norm();
  if (!std::isnormal(noise)) return EmptySvd(matrix.rows(), matrix.cols());
  Svd svd = Thresholder()(matrix, noise, /*tolerance=*/1);
  svd.s.array() += noise;
  return svd;
}

}  // namespace

double NuclearNorm(const Svd& x) {
  double sum = 0;
  for (Index k = 0; k < x.rank(); ++k)
    sum += std::abs(x.s[k]) * x.u.col(k).norm() * x.v.col(k).norm();
  return sum;
}

Point ToPoint(LowRankEstimate estimate) {
  Point point;
  point.parts.arrays = {{"u", TransposedTensor(std::move(estimate.x.u))},
                        {"s", TransposedTensor(estimate.x.s)},
                        {"v", TransposedTensor(std::move(estimate.x.v))},
                        {"dual", TransposedTensor(std::move(estimate.dual))}};
  return point;
}

LowRankEstimate EstimateAt(const Point& point, Index rows, Index columns) {
  const auto part = [&](const char* name) { return TransposedBlock(*point.parts.Find(name)); };
  if (!point.parts.arrays.empty()) return {{part("u"), part("s"), part("v")}, part("dual")};
  const InterruptScope uninterrupted(nullptr);
  LowRankEstimate estimate{Factored(point.Dense(rows * columns).reshaped(rows, columns))};
  if (point.dual.size() > 0) estimate.dual = point.dual.reshaped(rows, columns);
  return estimate;
}

Tensor TransposedTensor(Block block) {
  const auto owner = std::make_shared<const Block>(std::move(block));
  return {{owner->cols(), owner->rows()}, std::span(owner->data(), owner->size()), owner};
}

Block TransposedBlock(const Tensor& tensor) {
  Block block(tensor.shape.size() > 1 ? tensor.shape[1] : 1, tensor.shape[0]);
  std::visit([&](auto values) { std::copy(values.begin(), values.end(), block.data()); },
             tensor.values);
  return block;
}

}  // namespace nadir
