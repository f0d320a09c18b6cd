// The loss of each row, for scoring a model.
#pragma once

#include <span>

#include "core/types/spec.h"

namespace nadir {

// f(z_i, y_i) for each row. `scores` holds a column of response.size() entries for each output; a
// class is given by its position among the labels. `spec` is a model's, with its defaults filled
// in.
void RowLosses(const Spec& spec, std::span<const double> scores, std::span<const double> response,
               std::span<double> losses);

}  // namespace nadir
