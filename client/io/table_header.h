// Telling a table's title, header and data apart.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <vector>

#include "client/io/source.h"
#include "client/io/table_sample.h"

namespace nadir::io {

struct Heading {
  std::optional<SampleRecord> header;  // With a cell for each column.
  size_t first_data = 0;               // A position among the sample's records.
  int64_t units_line = 0;              // Of a row of units below the header, or 0.
  bool has_row_names = false;          // The first column only labels the rows.
  std::vector<bool> numeric;           // Whether a column's sampled data is mostly numbers.
};

// `comment` is the comment line just above the sample, if any, which may hold the names.
// `has_header` is the user's word.
absl::StatusOr<Heading> FindHeading(const Source& source, const Sample& sample,
                                    const std::optional<SampleRecord>& comment,
                                    std::optional<bool> has_header);

// The error for a record that is too long or too short.
absl::Status WrongCellCount(const Source& source, int64_t line, size_t cells, size_t width);

}  // namespace nadir::io
