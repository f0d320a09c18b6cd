// Parsing a table's rows into columns, on all cores.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <vector>

#include "client/io/table_layout.h"
#include "client/io/text_chunks.h"

namespace nadir::io {

// Holds numbers or codes, as its layout's kind says.
struct ParsedColumn {
  std::span<double> numbers;
  std::span<int32_t> codes;
  std::vector<std::string> levels;  // In the order of first use.
  std::string missing_spelling;     // A word such as NA that was read as missing text, or empty.
};

struct ParsedTable {
  Dataset dataset;  // The rows, their lines and the memory, but no columns yet.
  std::vector<ParsedColumn> columns;
  int64_t first_empty_row = 0;  // The line of the first row of nothing but separators, or 0.
};

// `chunks` cover the whole source. Columns of `layout` that turn out to hold text are marked so.
absl::StatusOr<ParsedTable> ParseRows(const Source& source, std::vector<Chunk> chunks,
                                      TableLayout& layout);

}  // namespace nadir::io
