// The core's vectors and matrices. Every file that needs Eigen includes it through this one.
#pragma once

// g++ 12 warns about the deliberately undefined registers of its own AVX-512 header.
#if defined(__AVX512F__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <Eigen/Core>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

namespace nadir {

using Index = Eigen::Index;
using Indices = std::vector<Index>;
using IndexSpan = std::span<const Index>;

using Vector = Eigen::VectorXd;
using Array = Eigen::ArrayXd;
// A column-major block of vectors. One vector passes for a block.
using Block = Eigen::MatrixXd;
using BlockRef = Eigen::Ref<Block, 0, Eigen::OuterStride<>>;
using ConstBlockRef = Eigen::Ref<const Block, 0, Eigen::OuterStride<>>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// first, first + 1, ..., first + count - 1.
inline Indices Consecutive(Index count, Index first = 0) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return indices;
}

inline Vector Gather(const Vector& values, IndexSpan positions) {
  Vector picked(positions.size());
  for (Index k = 0; k < picked.size(); ++k) picked[k] = values[positions[k]];
  return picked;
}

inline Eigen::Map<const Vector> AsVector(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}
inline Eigen::Map<const Vector> Flat(const Block& block) { return {block.data(), block.size()}; }

}  // namespace nadir
