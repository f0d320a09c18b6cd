#pragma once

#include "core/linear/instance.h"

namespace nadir {

// The model's main fit as a point of `instance`. A table's features are matched by name, and others
// by position; those that only one side has start at 0. Refuses a model of another kind of input,
// or with other outputs.
absl::StatusOr<Point> WarmStartFrom(const Model& model, const Instance& instance);
// The same as coefficients on the features of `to`.
absl::StatusOr<Fit> CarriedFit(const Model& model, const Encoding& to, int64_t outputs);

}  // namespace nadir
