// An earlier model's coefficients as a start on another input.
#pragma once

#include <absl/status/statusor.h>

#include "core/types/model.h"

namespace nadir {

// The model's main fit on the features of `to`. A table's features are matched by name, and others
// by position; those that only one side has start at 0. Refuses a model of another kind of input,
// or with other outputs.
absl::StatusOr<Fit> CarriedFit(const Model& model, const Encoding& to, int64_t outputs);

}  // namespace nadir
