// Writing the rows that `predict` and `transform` make.
#pragma once

#include <absl/status/status.h>

#include <string>

#include "client/cli/arguments.h"
#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir::cli {

// As CSV, or as the matrix of its numbers if `path` ends in .npy.
absl::Status WriteTable(Dataset table, const std::string& path);

// Writes the features that `model` made of `input` beside each row's label, as the input of another
// solve: CSV, or as the ending of `path` says, LIBSVM or a .npy of the features alone.
absl::Status WriteFeatures(Dataset features, const Model& model, Dataset input,
                           const Arguments& arguments, const std::string& path);

}  // namespace nadir::cli
