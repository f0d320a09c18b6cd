// Checking a model's certificate against the data, without solving.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>

#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir {

struct Verification {
  // The data gives the objectives that the model states, and gaps no larger than it states.
  bool holds = false;
  double objective = 0;  // Recomputed, as in Summary.
  double gap = 0;
  std::optional<double> violation;
  std::string discrepancy;  // The first thing that does not hold.
};

// An error means that the dataset does not have the model's columns.
absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset);

}  // namespace nadir
