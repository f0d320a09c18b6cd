// The units in which a network sees its inputs and targets.
#pragma once

#include "core/encoding/features.h"
#include "core/linalg/vector.h"

namespace nadir::network {

// Column j becomes (x - centers[j]) / scales[j], or 0 where the scale is 0.
struct Scaling {
  std::vector<double> centers;
  std::vector<double> scales;

  static Scaling Identity(Index columns) {
    return {std::vector<double>(columns), std::vector<double>(columns, 1)};
  }
  double Multiplier(Index j) const { return scales[j] > 0 ? 1 / scales[j] : 0; }
};

// Of each column, weighted.
struct ColumnMoments {
  Array means;
  Array deviations;  // 0 for a constant column.
  Array presence;    // The share that is not 0.

  // The first column that has an entry, of any weight, whose square is not finite.
  std::optional<Index> FirstNotFinite() const;
  // Mean 0 and variance 1.
  Scaling Standardizing() const;
  // The same for a column that is over a quarter full. Any other keeps its zeros, and the rest of
  // it gets a mean square of 1: so sparse rows stay sparse, and a rare feature does not become
  // huge.
  Scaling KeepingZeros() const;
};

// `features` are dense by rows, or sparse.
ColumnMoments MeasureColumns(const Features& features, std::span<const double> weights);

}  // namespace nadir::network
