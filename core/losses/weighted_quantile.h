#pragma once

#include <algorithm>

#include "core/linalg/vector.h"

namespace nadir {

// The least value with at least the share `level` of the weight at or below it, in linear time.
inline double WeightedQuantile(const Array& values, const Array& weights, double level) {
  std::vector<std::pair<double, double>> pairs;
  for (Index i = 0; i < values.size(); ++i) {
    if (weights[i] > 0) pairs.emplace_back(values[i], weights[i]);
  }
  // The slack keeps an exact tie from being decided by the rounding of the sums.
  double wanted = level * weights.sum() * (1 - 1e-12);
  auto begin = pairs.begin();
  auto end = pairs.end();
  while (end - begin > 1) {
    const auto middle = begin + (end - begin) / 2;
    std::nth_element(begin, middle, end);
    double below = 0;
    for (auto pair = begin; pair != middle; ++pair) below += pair->second;
    if (below >= wanted) {
      end = middle;
    } else {
      wanted -= below;
      begin = middle;
    }
  }
  return begin->first;
}

}  // namespace nadir
