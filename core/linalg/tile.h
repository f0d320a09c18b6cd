// The innermost step of a matrix product: a tile of registers, from two packed panels.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/linalg/gemm.h"
#include "core/linalg/simd.h"

namespace nadir {

struct MultiplyAdd {
  template <class Pack, class Real>
  [[gnu::always_inline]] static void Apply(Pack& sum, Pack tall, Real wide) {
    sum += tall * wide;
  }
};

template <class Real, class Operation = MultiplyAdd, int Packs = 3,
          int Width = simd::kLanes<double>>
struct Tile {
  static constexpr int kLanes = simd::kLanes<Real>;
  static constexpr int kPacks = Packs;
  static constexpr Index kHeight = Index{kPacks} * kLanes;
  static constexpr Index kWidth = Width;

  // Entry (i, j) is lane i % kLanes of sums[j][i / kLanes].
  simd::Pack<Real> sums[kWidth][kPacks] = {};

  // Adds sum_r tall[r tall_step + i] wide[r wide_step + j column_step].
  [[gnu::always_inline]] void Add(const Real* tall, const Real* wide, Index depth,
                                  Index wide_step = kWidth, Index tall_step = kHeight,
                                  Index column_step = 1) {
#pragma GCC unroll 2
    for (Index r = 0; r < depth; ++r, tall += tall_step, wide += wide_step) {
      simd::Pack<Real> loaded[kPacks];
      for (Index k = 0; k < kPacks; ++k) loaded[k] = simd::Load<Real>(tall + k * kLanes);
#pragma GCC unroll 8
      for (int j = 0; j < kWidth; ++j) {
        for (int k = 0; k < kPacks; ++k)
          Operation::Apply(sums[j][k], loaded[k], wide[j * column_step]);
      }
    }
  }

  // Column by column.
  [[gnu::always_inline]] void Spill(Real* out) const {
#pragma GCC unroll 8
    for (Index j = 0; j < kWidth; ++j) {
      for (Index k = 0; k < kPacks; ++k) simd::Store(sums[j][k], out + j * kHeight + k * kLanes);
    }
  }
};

// to[c to_step + r] = from[r from_step + c], for r and c below the number of lanes.
template <class T, int... Lane>
[[gnu::always_inline]] inline void TransposeSquare(const T* from, Index from_step, T* to,
                                                   Index to_step,
                                                   std::integer_sequence<int, Lane...> /*lanes*/) {
  constexpr int kSize = sizeof...(Lane);
  simd::Pack<T, kSize> lines[kSize], woven[kSize];
#pragma GCC unroll 16
  for (int r = 0; r < kSize; ++r) std::memcpy(&lines[r], from + r * from_step, sizeof lines[r]);
#pragma GCC unroll 4
  for (int round = 1; round < kSize; round *= 2) {
#pragma GCC unroll 8
    for (Index r = 0; r < kSize / 2; ++r) {
      const auto upper = lines[r], lower = lines[r + kSize / 2];
      woven[2 * r] = __builtin_shufflevector(upper, lower, (Lane / 2 + Lane % 2 * kSize)...);
      woven[2 * r + 1] =
          __builtin_shufflevector(upper, lower, ((Lane + kSize) / 2 + Lane % 2 * kSize)...);
    }
#pragma GCC unroll 16
    for (int r = 0; r < kSize; ++r) lines[r] = woven[r];
  }
#pragma GCC unroll 16
  for (int c = 0; c < kSize; ++c) std::memcpy(to + c * to_step, &lines[c], sizeof lines[c]);
}

// Cuts the rows into panels of Height, the last padded with zeros, and writes each panel column by
// column.
template <Index Height, class Real, class T>
void PackPanels(Strided<T> matrix, Real* packed) {
  for (Index first = 0; first < matrix.rows; first += Height, packed += Height * matrix.columns) {
    const Index height = std::min(Height, matrix.rows - first);
    const T* from = matrix.data + first * matrix.row_step;
    if (height < Height) std::fill_n(packed, Height * matrix.columns, Real{0});
    if (height == Height && matrix.row_step == 1) {
      for (Index c = 0; c < matrix.columns; ++c) {
        for (Index i = 0; i < Height; ++i)
          packed[c * Height + i] = from[c * matrix.column_step + i];
      }
      continue;
    }
    Index done = 0;  // Columns.
    if constexpr (std::is_same_v<Real, T>) {
      constexpr int kSize = std::gcd(Height, simd::kLanes<T>);
      if (height == Height && matrix.column_step == 1) done = matrix.columns / kSize * kSize;
      for (Index i = 0; i < Height; i += kSize) {
        for (Index c = 0; c < done; c += kSize) {
          TransposeSquare(from + i * matrix.row_step + c, matrix.row_step, packed + c * Height + i,
                          Height, std::make_integer_sequence<int, kSize>());
        }
      }
    }
    // A few rows at a time, so that the reads follow few lines of the cache.
    constexpr Index kGroup = std::min<Index>(Height, 4);
    const auto copy = [&](Index top, Index count) {
      for (Index c = done; c < matrix.columns; ++c) {
        for (Index i = 0; i < count; ++i)
          packed[c * Height + top + i] = from[(top + i) * matrix.row_step + c * matrix.column_step];
      }
    };
    const Index rest = height % kGroup;
    for (Index top = 0; top < height - rest; top += kGroup) copy(top, kGroup);
    if (rest > 0) copy(height - rest, rest);
  }
}

}  // namespace nadir
