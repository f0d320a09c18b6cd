// The held-out rows of `solve --test`.
#pragma once

#include <absl/status/statusor.h>

#include "client/cli/arguments.h"
#include "client/cli/request.h"

namespace nadir::cli {

// Reads --test as the training file was read, and refuses it now if a column is lacking.
absl::StatusOr<Input> ReadTestSet(const Arguments& arguments, const Request& request);

// Adds the scores of the model's main fit on `test`, and their notes, to `model`.
absl::Status AddTestScores(const Arguments& arguments, const Input& test, Model& model);

}  // namespace nadir::cli
