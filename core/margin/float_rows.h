// The rows a_i - m in single precision and at length 1, laid out for visits in any order.
#pragma once

#include "core/linalg/buffer.h"
#include "core/margin/signed_rows.h"

namespace nadir {

// Four entries of a sparse row. Padding is zeros, in columns past the last.
struct SparseUnit {
  static constexpr Index kEntries = 4;
  int32_t columns[kEntries];
  float values[kEntries];

  static float Dot(const SparseUnit* row, uint32_t units, const float* w) {
    float sums[kEntries] = {};
    for (const SparseUnit& unit : std::span(row, units)) {
      for (Index k = 0; k < kEntries; ++k) sums[k] += unit.values[k] * w[unit.columns[k]];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  static void Add(const SparseUnit* row, uint32_t units, float step, float* __restrict w) {
    for (const SparseUnit& unit : std::span(row, units)) {
      for (Index k = 0; k < kEntries; ++k) w[unit.columns[k]] += step * unit.values[k];
    }
  }
};

// A register's worth of a dense row.
struct DenseUnit {
  static constexpr Index kEntries = simd::kLanes<float>;
  simd::Pack<float> values;

  static float Dot(const DenseUnit* row, uint32_t units, const float* w) {
    simd::Pack<float> sums[2] = {};
    Index u = 0;
    for (; u + 2 <= units; u += 2) {
      sums[0] += row[u].values * simd::Load<float>(w + u * kEntries);
      sums[1] += row[u + 1].values * simd::Load<float>(w + (u + 1) * kEntries);
    }
    if (u < units) sums[0] += row[u].values * simd::Load<float>(w + u * kEntries);
    return simd::Sum<float>(sums[0] + sums[1]);
  }
  static void Add(const DenseUnit* row, uint32_t units, float step, float* __restrict w) {
    for (Index u = 0; u < units; ++u, w += kEntries)
      simd::Store(simd::Load<float>(w) + step * row[u].values, w);
  }
};

template <class Unit>
struct FloatRows {
  explicit FloatRows(const SignedRows& matrix);

  // Row i is norms[i] times the units [starts[i], starts[i + 1]).
  std::vector<uint32_t> starts;
  Buffer<Unit> units;
  Array norms;
};

}  // namespace nadir
