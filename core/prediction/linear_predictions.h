// Predicting from coefficients.
#pragma once

#include "core/api/predict.h"

namespace nadir {

// a_i.x + c: a column for each output, with NaN in the rows that --missing drop leaves out.
absl::StatusOr<std::vector<double>> LinearScores(const Model& model, const Fit& fit,
                                                 const Dataset& dataset,
                                                 std::vector<std::string>& notes);

// Those of a linear model: numbers, or classes with their probabilities.
absl::StatusOr<Predictions> LinearPredictions(const Model& model, const Dataset& dataset,
                                              const PredictOptions& options);

// The same from such scores, wherever they come from.
absl::Status AddLinearPredictions(const Model& model, const Dataset& dataset,
                                  std::span<const double> scores, const PredictOptions& options,
                                  Predictions& result);

}  // namespace nadir
