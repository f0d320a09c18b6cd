// Products with a matrix in memory, through the core's own threaded kernels.
#pragma once

#include <random>

#include "core/linalg/lines.h"

namespace nadir {

inline std::vector<const double*> ColumnLines(const ConstBlockRef& matrix) {
  std::vector<const double*> lines(matrix.cols());
  for (Index j = 0; j < matrix.cols(); ++j) lines[j] = matrix.data() + j * matrix.outerStride();
  return lines;
}

// out += matrix weights.
inline void AddProduct(const ConstBlockRef& matrix, const ConstBlockRef& weights, BlockRef out) {
  AddCombinations<double>(ColumnLines(matrix), 0, weights, out);
}

// matrix' vectors.
inline Block InnerProducts(const ConstBlockRef& matrix, const ConstBlockRef& vectors) {
  Block products(matrix.cols(), vectors.cols());
  Dots<double>(ColumnLines(matrix), 0, vectors, products);
  return products;
}

// A vector in no special direction, the same at every call.
inline Vector Probe(Index size) {
  std::minstd_rand random;
  Vector probe(size);
  for (double& entry : probe) entry = static_cast<double>(random()) / std::minstd_rand::max() - 0.5;
  return probe;
}

}  // namespace nadir
