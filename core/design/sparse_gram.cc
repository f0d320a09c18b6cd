#include "core/design/sparse_gram.h"

#include <algorithm>

#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

// The products of two stored entries in a row. Each goes to one of its two places.
template <class T>
class Pairs {
 public:
  Pairs(const Design& design, const SparseMatrix& matrix, std::span<const T> values,
        IndexSpan columns)
      : matrix_(matrix),
        values_(values),
        slots_(design.columns(), -1),
        shifts_(Gather(design.centers(), columns) - Gather(design.offsets(), columns)) {
    for (size_t s = 0; s < columns.size(); ++s) slots_[columns[s]] = static_cast<int32_t>(s);
  }

  // Sets the columns `own` of `gram` from these rows, and adds to their weighted sums.
  void Sum(Range rows, Range own, const Vector& weights, BlockRef gram, Vector& sums) const {
    gram.middleCols(own.begin, own.size()).setZero();
    std::vector<int32_t> places(shifts_.size() + 1);
    std::vector<double> entries(places.size());
    for (Index i = rows.begin; i < rows.end; ++i) {
      if (i % 256 == 0) CheckInterrupt();
      if (weights[i] == 0) continue;
      Index count = 0;
      for (Index k = matrix_.row_starts[i]; k < matrix_.row_starts[i + 1]; ++k) {
        places[count] = slots_[matrix_.indices[k]];
        entries[count] = values_[k];
        count += places[count] >= 0 ? 1 : 0;
      }
      for (Index b = 0; b < count; ++b) {
        entries[b] -= shifts_[places[b]];
        if (places[b] < own.begin || places[b] >= own.end) continue;
        const double weighted = weights[i] * entries[b];
        double* __restrict column = &gram(0, places[b]);
        sums[places[b]] += weighted;
        for (Index a = 0; a <= b; ++a) column[places[a]] += weighted * entries[a];
      }
    }
  }

 private:
  const SparseMatrix& matrix_;
  std::span<const T> values_;
  std::vector<int32_t> slots_;  // Of each of the design's columns, or -1.
  Vector shifts_;               // Only a full column is ever shifted.
};

// Returns the columns' weighted sums. Threads share out the rows while a matrix each is cheap, and
// else the columns.
template <class T>
Vector SumPairs(const Pairs<T>& pairs, double entries, const Vector& weights, BlockRef gram) {
  const int parts = PartsFor(4 * entries);
  const bool splits_rows = static_cast<double>(gram.size() * (parts - 1)) <= 2 * entries;
  const Range rows{0, weights.size()};
  const Range columns{0, gram.cols()};
  std::vector<Block> grams(parts);
  std::vector<Vector> sums(parts);
  ForEachPart(parts, [&](int part) {
    sums[part].setZero(columns.end);
    const bool is_apart = splits_rows && part > 0;
    if (is_apart) grams[part].resize(columns.end, columns.end);
    pairs.Sum(splits_rows ? PartOf(rows.end, part, parts) : rows,
              splits_rows ? columns : PartOf(columns.end, part, parts), weights,
              is_apart ? BlockRef(grams[part]) : gram, sums[part]);
  });
  for (int part = 1; part < parts; ++part) {
    sums[0] += sums[part];
    if (splits_rows) gram += grams[part];
  }
  return sums[0];
}

}  // namespace

// With Z_j = m_j (X_j - o_j) and s = X'w, Z_a'W Z_b = m_a m_b (X_a'W X_b - o_a t_b - s_a o_b), for
// t = s - o 1'w.
void SparseGramByRows(const Design& design, IndexSpan columns, const Vector& weights,
                      BlockRef gram) {
  constexpr Index kBand = 16;
  const SparseMatrix matrix = std::get<SparseMatrix>(design.storage().Source());
  const Vector sums = std::visit(
      [&](auto values) {
        return SumPairs(Pairs(design, matrix, values, columns), design.Entries(columns), weights,
                        gram);
      },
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
