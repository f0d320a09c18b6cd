#include "core/margin/float_rows.h"

#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

void Pack(const Row& row, double scale, Index features, SparseUnit* out) {
  constexpr Index kEntries = SparseUnit::kEntries;
  Index first = 0;
  for (; first + kEntries <= row.size; first += kEntries, ++out) {
    for (Index k = 0; k < kEntries; ++k) {
      out->columns[k] = row.columns[first + k];
      out->values[k] = static_cast<float>(scale * row.values[first + k]);
    }
  }
  for (Index k = 0; k < kEntries && first < row.size; ++k) {
    const bool is_stored = first + k < row.size;
    const Index at = std::min(first + k, row.size - 1);
    out->columns[k] = is_stored ? row.columns[at] : static_cast<int32_t>(features + k - 1);
    out->values[k] = static_cast<float>(scale * row.values[at] * static_cast<double>(is_stored));
  }
}

void Pack(const Row& row, double scale, Index /*features*/, DenseUnit* out) {
  if (row.size % DenseUnit::kEntries != 0) out[row.size / DenseUnit::kEntries] = DenseUnit();
  auto* __restrict values = reinterpret_cast<float*>(out);
  for (Index j = 0; j < row.size; ++j) values[j] = static_cast<float>(scale * row.values[j]);
}

}  // namespace

template <class Unit>
FloatRows<Unit>::FloatRows(const SignedRows& matrix)
    : starts(matrix.rows() + 1), norms(matrix.rows()) {
  Index total = 0;
  for (const Index i : matrix.all()) {
    total += kHeadUnits + (matrix.Length(i) + Unit::kEntries - 1) / Unit::kEntries;
    starts[i + 1] = static_cast<uint32_t>(total);
  }
  if (total > std::numeric_limits<uint32_t>::max()) throw std::bad_alloc();
  units = Buffer<Unit>(total);
  ForEachRange(matrix.rows(), 2 * matrix.entries(), [&](Range range) {
    Vector scratch(matrix.ScratchSize());
    for (Index i = range.begin; i < range.end; ++i) {
      if (i % 1024 == 0) CheckInterrupt();
      const Row row = matrix.Read(i, scratch.data());
      norms[i] = std::sqrt(SquaredNorm(row));
      Pack(row, norms[i] > 0 ? 1 / norms[i] : 0, matrix.features(),
           units.data() + starts[i] + kHeadUnits);
      new (&Head(starts[i]))
          RowHead{.units = static_cast<uint32_t>(starts[i + 1] - starts[i] - kHeadUnits)};
    }
  });
}

template struct FloatRows<SparseUnit>;
template struct FloatRows<DenseUnit>;

}  // namespace nadir
