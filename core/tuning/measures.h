// How well scores fit a response.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/types/model.h"

namespace nadir {

// The usual measures for the spec's problem, weighted. `scores` holds a column of response.size()
// entries for each output, and a class is given by its position among the labels.
std::vector<Score> UsualScores(const Spec& spec, std::string_view source,
                               std::span<const double> scores, std::span<const double> response,
                               std::span<const double> weights);

}  // namespace nadir
