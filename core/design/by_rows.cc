#include "core/design/by_rows.h"

#include "core/design/storage.h"
#include "core/linalg/buffer.h"
#include "core/linalg/parallel.h"

namespace nadir {
namespace {

// The matrix with the entries cell(row, column), which are read a few cache lines at a time down
// each column.
template <class T, class Cell>
Features FromColumns(Index rows, Index columns, Cell cell) {
  constexpr Index kRowsAtOnce = 16;
  const auto values = std::make_shared<Buffer<T>>(rows * columns);
  ForEachRange(rows, static_cast<double>(rows * columns), [&](Range range) {
    T* out = values->data();
    for (Index first = range.begin; first < range.end; first += kRowsAtOnce) {
      const Index end = std::min(first + kRowsAtOnce, range.end);
      for (Index j = 0; j < columns; ++j) {
        for (Index i = first; i < end; ++i) out[i * columns + j] = cell(i, j);
      }
    }
  });
  const std::span<const T> all(values->data(), rows * columns);
  return {rows, columns, DenseMatrix{columns, false, all}, {values}};
}

template <class T>
double SumOfSquares(std::span<const T> values) {
  std::vector<double> sums(PartsFor(static_cast<double>(values.size()) / 4));
  const auto parts = static_cast<int>(sums.size());
  ForEachPart(parts, [&](int part) {
    const Range range = PartOf(std::ssize(values), part, parts);
    const Eigen::Map<const Eigen::VectorX<T>> some(values.data() + range.begin, range.size());
    sums[part] = some.squaredNorm();
    if (!std::isfinite(sums[part])) sums[part] = some.template cast<double>().squaredNorm();
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

Features ByRows(Features features) {
  const Index rows = features.rows;
  if (const auto* list = std::get_if<ColumnList>(&features.matrix)) {
    return FromColumns<double>(rows, features.columns,
                               [&](Index i, Index j) { return list->columns[j][i]; });
  }
  const auto* dense = std::get_if<DenseMatrix>(&features.matrix);
  if (dense == nullptr || !dense->column_major) return features;
  return std::visit(
      [&]<class T>(std::span<const T> values) {
        return FromColumns<T>(rows, features.columns,
                              [&](Index i, Index j) { return values[j * rows + i]; });
      },
      dense->values);
}

Features ByRows(const GenotypeMatrix& genotypes, std::span<const double> weights,
                std::vector<double>& means) {
  const Index rows = std::ssize(weights);
  if (means.empty()) {
    const std::unique_ptr<Storage> storage = MakeStorage(rows, genotypes);
    storage->Measure(AsVector(weights) / AsVector(weights).sum());
    means = storage->Imputed();
  }
  return FromColumns<double>(rows, genotypes.columns, [&](Index i, Index j) {
    const double copies[] = {2, means[j], 1, 0};
    return copies[(genotypes.calls[j * ((rows + 3) / 4) + i / 4] >> (2 * (i % 4))) & 3];
  });
}

double SumOfSquares(const Features& features) {
  return std::visit([](auto values) { return SumOfSquares(values); }, EntriesOf(features));
}

double LargestSquare(const Features& features, std::span<const double> weights) {
  double largest = 0;
  for (Index i = 0; i < features.rows; ++i) {
    if (weights[i] <= 0) continue;
    double square = 0;
    ForEachInRow(features, i, [&](Index /*j*/, double value) { square += value * value; });
    if (!(square <= largest)) largest = std::isnan(square) ? kInfinity : square;
  }
  return largest;
}

}  // namespace nadir
