// The first records of a table, split at the separator that suits them best.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "client/io/cell_scanner.h"

namespace nadir::io {

struct SampleCell : Cell {
  enum Kind : uint8_t { kEmpty, kMissing, kNumber, kText };

  Kind kind = kEmpty;  // A number under either decimal mark is a number.
};

struct SampleRecord {
  const char* start = nullptr;
  const char* stop = nullptr;  // Past its line end.
  int64_t line = 0;
  std::vector<SampleCell> cells;
  size_t used = 0;  // Cells up to the last that is not empty.

  bool Fits(size_t width) const { return used <= width && width <= cells.size(); }
  size_t Count(SampleCell::Kind kind) const;
};

struct Sample {
  char separator = ',';
  size_t width = 1;  // The number of columns that most cells bear out.
  std::vector<SampleRecord> records;
  const char* broken_quote = nullptr;  // As in CellScanner; the last record then has it.
};

// `text` starts the line numbered `line`.
Sample TakeSample(std::string_view text, int64_t line, char separator);

// `named_delimited`: the file's name or --format says csv or tsv, which speaks against spaces.
Sample TakeBestSample(std::string_view text, int64_t line, bool named_delimited,
                      std::optional<char> decimal_mark);

}  // namespace nadir::io
