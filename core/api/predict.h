// Using a model on new rows. Columns are matched by name, and markers by id and allele.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir {

struct PredictOptions {
  // A point of the path, by default the model's chosen one. Between two points the coefficients
  // are interpolated, with a note; beyond the path's ends the call is refused.
  std::optional<double> lambda;
  // Also score the predictions against the dataset's response, as "test" scores.
  bool score = false;
};

struct Predictions {
  // One row for each input row. The first column is "prediction": numbers, or text in the user's
  // labels; "probability_LABEL" columns follow for classes. A row that cannot be predicted under
  // the model's --missing drop is missing in every column.
  Dataset table;
  std::vector<Score> scores;
  std::vector<std::string> notes;  // Unseen levels, ignored features and the like.
};

absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                    const PredictOptions& options = {});

}  // namespace nadir
