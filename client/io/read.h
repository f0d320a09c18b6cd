// Reading a data file of any supported format.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "core/types/dataset.h"

namespace nadir {

struct ReadOptions {
  // csv, tsv, table, libsvm, npy, mtx, bed or image. By default the extension or the content tells.
  std::optional<std::string> format;
  // Whether a table's first row names its columns. By default the content tells.
  std::optional<bool> header;
  // '.' or ','. By default the content tells, and a table that could mean either is refused.
  std::optional<char> decimal;
  // Table columns to keep as text even where every cell is a number, such as the code 007.
  std::vector<std::string> text_columns;
  // A second file (--y) whose columns join the dataset: by id for genotypes, else row by row. The
  // one named `target`, or else its only column of values, becomes the dataset's response.
  std::optional<std::string> response_path;
  std::optional<std::string> target;
  // Whether an array may be an image, so that a third axis holds channels (core/types/image.h).
  bool allows_channels = false;
};

struct Input {
  Dataset dataset;  // Passes CheckStructure.
  std::string
      description;  // How it was read: "table, semicolons, decimal commas, header on line 3".
  std::vector<std::string> notes;  // What the user should know, such as skipped title lines.
  std::vector<std::string> files;  // Every file that was read.
};

// `path` "-" is standard input. Every error is INVALID_ARGUMENT and names the file, the line and
// column where there is one, and the remedy.
absl::StatusOr<Input> ReadInput(const std::string& path, const ReadOptions& options = {});

}  // namespace nadir
