// The rows a_i - m in single precision and at length 1, laid out for visits in any order.
#pragma once

#include "core/linalg/buffer.h"
#include "core/margin/signed_rows.h"

namespace nadir {

// Four entries of a sparse row. Padding is zeros, in columns past the last.
struct SparseUnit {
  static constexpr Index kEntries = 4;
  using Four = simd::Pack<float, kEntries>;
  int32_t columns[kEntries];
  Four values;

  static float Dot(const SparseUnit* row, uint32_t units, const float* w) {
    Four sums = {};
    for (const SparseUnit& unit : std::span(row, units)) {
      const int32_t* at = unit.columns;
      sums += unit.values * Four{w[at[0]], w[at[1]], w[at[2]], w[at[3]]};
    }
    return simd::Sum<float, kEntries>(sums);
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

// What coordinate descent keeps of a row. It lies just before the row, and is fetched with it.
struct RowHead {
  double alpha;
  float ceiling;
  float softness;
  float slope;  // The row's margin less 1, when the step began.
  float gain;   // Its sign times its length.
  uint32_t units;
};

template <class Unit>
struct FloatRows {
  static constexpr Index kHeadUnits = (sizeof(RowHead) + sizeof(Unit) - 1) / sizeof(Unit);

  // Of each head, it sets only `units`.
  explicit FloatRows(const SignedRows& matrix);

  RowHead& Head(uint32_t start) const { return *reinterpret_cast<RowHead*>(&units[start]); }
  static const Unit* Body(const RowHead& head) {
    return reinterpret_cast<const Unit*>(&head) + kHeadUnits;
  }

  // Row i is norms[i] times the body of the head at starts[i]. The last entry counts all units.
  std::vector<uint32_t> starts;
  Buffer<Unit> units;
  Array norms;
};

}  // namespace nadir
