#include "core/design/sparse_gram.h"

#include <algorithm>

#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

// Adds each product of two stored entries to one of its two places, and returns the columns'
// weighted sums. A thread fills every parts-th column.
template <class T>
Vector AddPairs(const Design& design, const SparseMatrix& matrix, std::span<const T> values,
                IndexSpan columns, const Vector& weights, BlockRef gram) {
  std::vector<int32_t> slots(design.columns(), -1);
  for (size_t s = 0; s < columns.size(); ++s) slots[columns[s]] = static_cast<int32_t>(s);
  // Only a full column is ever shifted.
  const Vector shifts = Gather(design.centers(), columns) - Gather(design.offsets(), columns);
  const int parts = PartsFor(4 * design.Entries(columns));
  Block sums = Block::Zero(gram.rows(), parts);
  ForEachPart(parts, [&](int part) {
    std::vector<uint8_t> is_own(columns.size());
    for (Index s = part; s < gram.cols(); s += parts) {
      is_own[s] = 1;
      gram.col(s).setZero();
    }
    std::vector<int32_t> places(columns.size() + 1);
    std::vector<double> entries(places.size());
    for (Index i = 0; i < design.rows(); ++i) {
      if (i % 256 == 0) CheckInterrupt();
      if (weights[i] == 0) continue;
      Index count = 0;
      for (Index k = matrix.row_starts[i]; k < matrix.row_starts[i + 1]; ++k) {
        places[count] = slots[matrix.indices[k]];
        entries[count] = values[k];
        count += places[count] >= 0 ? 1 : 0;
      }
      for (Index b = 0; b < count; ++b) {
        entries[b] -= shifts[places[b]];
        if (is_own[places[b]] == 0) continue;
        const double weighted = weights[i] * entries[b];
        double* __restrict column = &gram(0, places[b]);
        sums(places[b], part) += weighted;
        for (Index a = 0; a <= b; ++a) column[places[a]] += weighted * entries[a];
      }
    }
  });
  return sums.rowwise().sum();
}

}  // namespace

// With Z_j = m_j (X_j - o_j) and s = X'w, Z_a'W Z_b = m_a m_b (X_a'W X_b - o_a t_b - s_a o_b), for
// t = s - o 1'w.
void SparseGramByRows(const Design& design, IndexSpan columns, const Vector& weights,
                      BlockRef gram) {
  constexpr Index kBand = 16;
  const SparseMatrix matrix = std::get<SparseMatrix>(design.storage().Source());
  const Vector sums = std::visit(
      [&](auto values) { return AddPairs(design, matrix, values, columns, weights, gram); },
      matrix.values);
  const Vector multipliers = Gather(design.multipliers(), columns);
  const Vector offsets = Gather(design.offsets(), columns);
  const Vector centered = sums - weights.sum() * offsets;
  for (Index band = 0; band < gram.cols(); band += kBand) {
    const Index end = std::min(band + kBand, gram.cols());
    for (Index a = 0; a < end; ++a) {
      for (Index b = std::max(band, a); b < end; ++b) {
        const double stored = gram(a, b) + (a < b ? gram(b, a) : 0);
        gram(a, b) = gram(b, a) = multipliers[a] * multipliers[b] *
                                  (stored - offsets[a] * centered[b] - sums[a] * offsets[b]);
      }
    }
  }
}

}  // namespace nadir
