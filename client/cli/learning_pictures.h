// The pictures of networks, autoencoders and dictionaries, for their presentations.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

#include "client/cli/arguments.h"
#include "core/types/model.h"

namespace nadir::cli {

struct ValidationCurve {
  const Tensor* scores = nullptr;  // One for each epoch, from the first. Null if there are none.
  std::string measure;
  std::optional<int64_t> best_epoch;  // The one whose weights the model has, counted from 1.
};

// The model's trace as the training loss by epoch, beside the validation scores.
std::string DrawLearning(const Model& model, const Arguments& arguments,
                         const ValidationCurve& validation);

enum class FeatureAxis { kFirst, kLast };

// `patterns` is a matrix, one of whose axes runs over the model's features. `noun` is what one
// pattern is called: "atom". They are images of --shape, or by default square ones if they can be.
absl::StatusOr<std::string> DrawTiles(const Model& model, const Arguments& arguments,
                                      const Tensor& patterns, FeatureAxis axis, std::string title,
                                      std::string_view noun);

// The first rows of INPUT, and what the model's Predict makes of them through Reconstructions.
absl::StatusOr<std::string> DrawReconstructions(const Model& model, const Arguments& arguments);

}  // namespace nadir::cli
