// What a dataset's columns hold, and what would stand in the way of using them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/types/dataset.h"

namespace nadir {

struct ColumnProfile {
  std::string name;
  bool is_text = false;
  int64_t missing = 0;
  std::vector<std::string> levels;  // Text: sorted.
  double minimum = 0;               // Numbers: over the cells that are not missing.
  double mean = 0;
  double maximum = 0;
  // Empty, or a sentence with its remedy: it looks like an id, is constant, mixes numbers and text.
  std::string remark;
};

// One profile for each of dataset.columns. Only a possible feature is advised on: not the response,
// nor the ids beside a matrix.
std::vector<ColumnProfile> Inspect(const Dataset& dataset);

}  // namespace nadir
