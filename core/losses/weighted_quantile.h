#pragma once

#include <algorithm>

#include "core/linalg/vector.h"

namespace nadir {

// The least value with at least the share `level` of the weight at or below it, in linear time.
inline double WeightedQuantile(const Array& values, const Array& weights, double level) {
  // The slack keeps an exact tie from being decided by the rounding of the sums.
  double wanted = level * weights.sum() * (1 - 1e-12);

  // A sample usually brackets the answer, which leaves few values to select from.
  constexpr Index kSample = 2048;
  double low = -kInfinity;
  double high = kInfinity;
  if (values.size() > 8 * kSample) {
    const auto picks = Eigen::seqN(0, kSample, values.size() / kSample);
    if (const Array sample_weights = weights(picks); sample_weights.sum() > 0) {
      const double from = WeightedQuantile(values(picks), sample_weights, level - 0.04);
      const double to = WeightedQuantile(values(picks), sample_weights, level + 0.04);
      const double below = (weights * (values < from).cast<double>()).sum();
      if (below < wanted) {
        low = from;
        if ((weights * (values <= to).cast<double>()).sum() >= wanted) high = to;
        wanted -= below;
      }
    }
  }
  std::vector<std::pair<double, double>> pairs;
  for (Index i = 0; i < values.size(); ++i) {
    if (std::max(low - values[i], values[i] - high) <= 0 && weights[i] > 0)
      pairs.emplace_back(values[i], weights[i]);
  }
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
