// Reading the data files and models that a command line names.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "client/cli/arguments.h"
#include "client/io/read.h"
#include "core/types/model.h"

namespace nadir::cli {

// A data file, and the file of its response if it has one.
struct Source {
  std::string path;
  std::optional<std::string> response_path;

  // For messages: "a.npy with y.npy", "standard input".
  std::string Name() const;
};

inline Source InputSource(const Arguments& arguments) { return {*arguments.input, arguments.y}; }

// The ID of "dataset:ID".
std::optional<std::string> DatasetId(const std::string& input);

// Reads by the command line's flags, and tells the reader's notes. `data` says which column is the
// response and which are text.
absl::StatusOr<Input> Read(const Arguments& arguments, const Source& source,
                           const DataOptions& data);

// Reads INPUT so that the model's text columns and labels keep their spelling.
absl::StatusOr<Input> ReadFor(const Model& model, const Arguments& arguments);

// A model that has passed CheckModel.
absl::StatusOr<Model> LoadModel(const std::string& path);

// Every file that the command line names as something to read.
std::vector<std::string> NamedInputs(const Arguments& arguments);

}  // namespace nadir::cli
