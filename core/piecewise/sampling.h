// Random choices that are the same in every run.
#pragma once

#include <random>

#include "core/linalg/vector.h"

namespace nadir {

inline constexpr Index kProbes = 8;

// Random columns P with E[P P'] = I. The squared norm of a row of B P
// estimates that of B's row, to within about a half.
inline Block Probes(Index size) {
  std::minstd_rand engine(size + 1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Block probes(size, kProbes);
  for (double& entry : probes.reshaped()) entry = std::sqrt(3.0 / kProbes) * uniform(engine);
  return probes;
}

inline constexpr Index kSampleStride = 16;

// About one in kSampleStride of the rows of positive weight, rising. None, if so few would say
// little about `columns` columns.
inline Indices SampleRows(const Array& weights, Index columns) {
  Indices rows;
  std::minstd_rand engine(weights.size() + 1);
  for (Index first = 0; first + kSampleStride <= weights.size(); first += kSampleStride) {
    const Index i = first + static_cast<Index>(engine() % kSampleStride);
    if (weights[i] > 0) rows.push_back(i);
  }
  if (std::ssize(rows) < 500 + 50 * columns) rows.clear();
  return rows;
}

}  // namespace nadir
