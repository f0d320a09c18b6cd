#include "core/dictionary/signals.h"

#include "core/linalg/parallel.h"
#include "core/losses/weighted_quantile.h"
#include "core/types/status.h"

namespace nadir::dictionary {
namespace {

Vector RowNorms(const Features& features) {
  const auto* sparse = std::get_if<SparseMatrix>(&features.matrix);
  const auto start = [&](Index i) { return sparse ? sparse->row_starts[i] : i * features.columns; };
  Vector norms(features.rows);
  std::visit(
      [&]<class T>(std::span<const T> values) {
        ForEachRange(features.rows, static_cast<double>(values.size()) / 4, [&](Range range) {
          for (Index i = range.begin; i < range.end; ++i) {
            const Eigen::Map<const Eigen::VectorX<T>> row(values.data() + start(i),
                                                          start(i + 1) - start(i));
            norms[i] = row.template cast<double>().norm();
            if (norms[i] == 0) norms[i] = row.template lpNorm<1>();  // Its squares may underflow.
          }
        });
      },
      EntriesOf(features));
  return norms;
}

}  // namespace

absl::StatusOr<Signals> Signals::Make(Features features, std::span<const double> weights,
                                      const Dataset& dataset) {
  Signals signals{.features = ByRows(std::move(features))};
  signals.norms = RowNorms(signals.features);
  double squares = 0;
  for (int32_t i = 0; i < dataset.rows; ++i) {
    if (weights[i] <= 0) continue;
    if (!(signals.norms[i] <= kLargestNorm)) {
      return Invalid(
          "{}: its norm is above {:g}, the most that a dictionary takes; check its units",
          dataset.Place(i), kLargestNorm);
    }
    signals.used.push_back(i);
    squares += signals.norms[i] * signals.norms[i];
  }
  const auto count = static_cast<double>(signals.used.size());
  signals.weights = AsVector(weights) / AsVector(weights).sum() * count;
  if (squares > 0) signals.unit = std::sqrt(squares) / std::sqrt(count);
  return signals;
}

double Signals::TypicalNorm() const {
  const Array counted = (norms.array() > 0).select(weights.array(), 0);
  return counted.sum() > 0 ? WeightedQuantile(norms, counted, 0.5) : 1;
}

}  // namespace nadir::dictionary
