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
  std::vector<std::string> columns;  // Other names for the last axis, if it has any.
};

// The arrays refer to `model`, which must outlive them.
std::vector<ExportedArray> ExportArrays(const Model& model);

// What the families make them from.
ExportedArray ExportTensor(std::string name, const Tensor& tensor);
// "coef", of the shape `axes` x features. The axes multiply to the fits times their outputs.
ExportedArray ExportCoefficients(const Model& model, std::span<const Fit> fits,
                                 std::vector<int64_t> axes);
// "lambda", "objective" and "gap" along the path, and any cross-validation curve.
std::vector<ExportedArray> ExportPath(const Model& model);

}  // namespace nadir
