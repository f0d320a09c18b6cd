// A model as named arrays.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/types/model.h"

namespace nadir {

// An array in C order, produced a row (its last axis) at a time, since a sparse path written out
// in full can be far larger than the model.
struct ExportedArray {
  std::string name;
  std::vector<int64_t> shape;
  bool last_axis_is_features = false;  // Then Encoding::FeatureNames() names it.
  std::function<void(int64_t row, std::span<double> values)> fill_row;
};

// The arrays refer to `model`, which must outlive them.
std::vector<ExportedArray> ExportArrays(const Model& model);

}  // namespace nadir
