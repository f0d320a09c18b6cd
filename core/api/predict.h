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
  // Of two classes, the positive one is predicted above this score or probability.
  std::optional<double> threshold;
  // Each user's best unseen items, this many of them. The dataset, if it has rows, names the users.
  std::optional<int64_t> top;
  // A forecast of this many steps beyond the last observation. The dataset has no rows.
  std::optional<int64_t> steps;
  // The dataset as the model transforms it, in place of predictions.
  bool transform = false;
  // The fit with this gamma of a kernel, along with `lambda` if the model has several Cs.
  std::optional<double> gamma;
  // A linear classifier's scores a.x + c, in place of its probabilities.
  bool decision = false;
};

struct Predictions {
  // One row for each input row. The first column is "prediction": numbers, or text in the user's
  // labels; probabilities or scores follow for classes. A row that cannot be predicted under
  // the model's --missing drop is missing in every column.
  Dataset table;
  std::vector<Score> scores;
  std::vector<std::string> notes;  // Unseen levels, ignored features and the like.
  Annex annex;                     // Of a scoring, for the report: a confusion matrix.
};

absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                    const PredictOptions& options = {});

}  // namespace nadir
