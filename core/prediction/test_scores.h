// Measuring predictions against the response of new rows.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <vector>

#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir {

// `scores` is a finished ScoreSheet's. Rows count by the model's weight column where the dataset
// has it, and never by class. Rows without a response or a prediction are left out, with a note.
absl::StatusOr<std::vector<Score>> TestScores(const Model& model, const Dataset& dataset,
                                              std::span<const double> scores,
                                              std::vector<std::string>& notes);

}  // namespace nadir
