#include "core/network/scaling.h"

#include "core/design/by_rows.h"
#include "core/linalg/parallel.h"

namespace nadir::network {
namespace {

// Sums over some rows. They are taken around a row of the data, so that they do not cancel.
struct ColumnSums {
  explicit ColumnSums(Index columns)
      : present(Array::Zero(columns)), offsets(present), squares(present) {}
  Array present;
  Array offsets;
  Array squares;
};

template <class T>
void AddDenseRows(const T* values, Range rows, const Array& weights, const Array& pivots,
                  ColumnSums& sums) {
  const Index width = pivots.size();
  double* present = sums.present.data();
  double* offsets = sums.offsets.data();
  double* squares = sums.squares.data();
  for (Index i = rows.begin; i < rows.end; ++i) {
    const T* row = values + i * width;
    const double weight = weights[i];
#pragma omp simd
    for (Index j = 0; j < width; ++j) {
      const double value = row[j];
      const double offset = value - pivots[j];
      present[j] += value != 0 ? weight : 0;
      offsets[j] += weight * offset;
      squares[j] += weight * (offset * offset);
    }
  }
}

// In a fixed number of pieces, so that the bits do not depend on the threads.
ColumnSums SumDense(const Features& features, const Array& weights, const Array& pivots) {
  const int pieces = features.rows >= 1024 ? 16 : 1;
  std::vector<ColumnSums> sums(pieces, ColumnSums(features.columns));
  const int parts =
      std::min(pieces, PartsFor(static_cast<double>(features.rows * features.columns) / 4));
  ForEachPart(parts, [&](int part) {
    for (int piece = part; piece < pieces; piece += parts) {
      const Range rows = PartOf(features.rows, piece, pieces);
      std::visit(
          [&](auto values) { AddDenseRows(values.data(), rows, weights, pivots, sums[piece]); },
          EntriesOf(features));
    }
  });
  for (int piece = 1; piece < pieces; ++piece) {
    sums[0].present += sums[piece].present;
    sums[0].offsets += sums[piece].offsets;
    sums[0].squares += sums[piece].squares;
  }
  return std::move(sums[0]);
}

ColumnSums SumSparse(const Features& features, const Array& weights, const Array& pivots) {
  ColumnSums sums(features.columns);
  double total = 0;  // Added in the same order, so that a full column leaves exactly 0.
  for (Index i = 0; i < features.rows; ++i) {
    total += weights[i];
    ForEachInRow(features, i, [&](Index j, double value) {
      if (value == 0) return;
      const double offset = value - pivots[j];
      sums.present[j] += weights[i];
      sums.offsets[j] += weights[i] * offset;
      sums.squares[j] += weights[i] * (offset * offset);
    });
  }
  sums.offsets -= (total - sums.present) * pivots;
  sums.squares += (total - sums.present) * pivots.square();
  return sums;
}

}  // namespace

std::optional<Index> ColumnMoments::FirstNotFinite() const {
  for (Index j = 0; j < means.size(); ++j) {
    if (!std::isfinite(means[j] * means[j] + deviations[j])) return j;
  }
  return std::nullopt;
}

Scaling ColumnMoments::Standardizing() const {
  return {{means.begin(), means.end()}, {deviations.begin(), deviations.end()}};
}

Scaling ColumnMoments::KeepingZeros() const {
  Scaling scaling = Standardizing();
  for (Index j = 0; j < means.size(); ++j) {
    // Rounding must not decide about a column that is exactly a quarter full.
    if (presence[j] > 0.25 + 1e-9 || deviations[j] == 0) continue;
    scaling.centers[j] = 0;
    scaling.scales[j] = std::hypot(means[j], deviations[j]) / std::sqrt(presence[j]);
  }
  return scaling;
}

ColumnMoments MeasureColumns(const Features& features, std::span<const double> weights) {
  const Array shares = AsVector(weights) / std::accumulate(weights.begin(), weights.end(), 0.0);
  Array pivots = Array::Zero(features.columns);
  ForEachInRow(features, std::ranges::max_element(weights) - weights.begin(),
               [&](Index j, double value) { pivots[j] = value; });
  const ColumnSums sums =
      IsSparse(features) ? SumSparse(features, shares, pivots) : SumDense(features, shares, pivots);
  const Array means = pivots + sums.offsets;
  const Array deviations = (sums.squares - sums.offsets.square()).abs().sqrt();
  return {means, (deviations <= 4 * kEpsilon * means.abs()).select(0, deviations), sums.present};
}

}  // namespace nadir::network
