// The rows that a dictionary is to express.
#pragma once

#include "core/design/by_rows.h"

namespace nadir::dictionary {

using RowList = std::span<const int32_t>;

// Codes and reconstructions are floats, which must hold them.
inline constexpr double kLargestNorm = 1e30;

struct Signals {
  Features features;          // Dense by rows, or sparse.
  std::vector<int32_t> used;  // The rows of positive weight, rising.
  Vector weights;             // By row. Their mean over `used` is 1.
  Vector norms;               // By row.
  // The root mean square of the norms, or 1 for 0. Kernels see the rows and lambda divided by it.
  double unit = 1;

  // Refuses a row above kLargestNorm, which `dataset` names.
  static absl::StatusOr<Signals> Make(Features features, std::span<const double> weights,
                                      const Dataset& dataset);

  Index columns() const { return features.columns; }
  bool IsSparse() const { return nadir::IsSparse(features); }
  // The stored entries of a row, on average.
  double RowEntries() const {
    return static_cast<double>(Size(EntriesOf(features))) / static_cast<double>(features.rows);
  }
  // The weighted median of the norms that are not 0, or 1 if there is none.
  double TypicalNorm() const;

  // Calls visit(column, value / unit) for the row's stored entries.
  template <class Visit>
  void Read(Index row, Visit visit) const {
    const double factor = 1 / unit;
    ForEachInRow(features, row, [&](Index j, double value) { visit(j, factor * value); });
  }
};

}  // namespace nadir::dictionary
