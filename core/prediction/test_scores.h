// Measuring predictions against the response of new rows.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <vector>

#include "core/api/predict.h"

namespace nadir {

// `scores` is a finished ScoreSheet's. Rows count by the model's weight column where the dataset
// has it, and never by class. Rows without a response or a prediction are left out, with a note.
// It sets the result's scores and, of classes, adds the confusion of those that its table predicts.
absl::Status AddTestScores(const Model& model, const Dataset& dataset,
                           std::span<const double> scores, Predictions& result);

}  // namespace nadir
