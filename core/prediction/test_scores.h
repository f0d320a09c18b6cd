// Measuring predictions against the response of new rows.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <vector>

#include "core/api/predict.h"

namespace nadir {

struct TestResponse {
  std::vector<double> response;  // The number, or the position among the labels.
  std::vector<double> weights;
};

// `scores` is a finished ScoreSheet's. Rows count by the model's weight column where the dataset
// has it, and never by class. Rows without a response or a prediction are left out, with a note.
absl::StatusOr<TestResponse> ReadTestResponse(const Model& model, const Dataset& dataset,
                                              std::span<const double> scores,
                                              std::vector<std::string>& notes);

// Sets the result's scores against that response and, of classes, adds the confusion of those that
// its table predicts.
absl::Status AddTestScores(const Model& model, const Dataset& dataset,
                           std::span<const double> scores, Predictions& result);

}  // namespace nadir
