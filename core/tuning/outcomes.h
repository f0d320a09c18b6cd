// What a model's scores predict. `scores` holds a column of `rows` entries for each output.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/types/spec.h"

namespace nadir {

// A column of probabilities for each class, or else the one column of predicted numbers.
std::vector<double> ExpectedValues(const Spec& spec, std::span<const double> scores, int64_t rows);

// Each row's likeliest class; of equals, the first.
std::vector<int32_t> LikeliestClasses(std::span<const double> probabilities, int64_t rows);

}  // namespace nadir
