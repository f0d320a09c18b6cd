// What a model's scores predict. `scores` holds a column of `rows` entries for each output.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/types/spec.h"

namespace nadir {

// A column of probabilities for each class, or else the one column of predicted numbers.
std::vector<double> ExpectedValues(const Spec& spec, std::span<const double> scores, int64_t rows);

// Each row's class of highest score or probability; of equals, the first; -1 for NaN. A single
// column stands for two classes, and favours the second above `threshold`.
std::vector<int32_t> FavouredClasses(std::span<const double> scores, int64_t rows,
                                     double threshold = 0);

}  // namespace nadir
