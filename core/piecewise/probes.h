#pragma once

#include <random>

#include "core/linalg/vector.h"

namespace nadir {

// Random columns P with E[P P'] = I, the same at every call. The squared norm of a row of B P
// estimates that of B's row, to within about a half.
inline Block Probes(Index size) {
  constexpr Index kCount = 8;
  std::minstd_rand engine(size + 1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Block probes(size, kCount);
  for (double& entry : probes.reshaped()) entry = std::sqrt(3.0 / kCount) * uniform(engine);
  return probes;
}

}  // namespace nadir
