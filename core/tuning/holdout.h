// Holding out a share of the rows for validation.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nadir {

// Both rise, and neither has a row of weight 0.
struct Holdout {
  std::vector<int32_t> training;
  std::vector<int32_t> validation;
};

// `classes` is empty, or gives each row's class by its position. Every class then gives up the same
// share, and keeps a row for training. A row of weight 0 changes nothing for the others.
Holdout SplitRows(std::span<const double> weights, std::span<const double> classes, double share,
                  uint64_t seed);

}  // namespace nadir
