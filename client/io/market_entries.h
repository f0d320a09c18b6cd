// The lines of a Matrix Market file that follow its sizes.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string>

#include "client/io/word_lines.h"
#include "core/types/dataset.h"

namespace nadir::io {

struct MarketHeader {
  bool coordinate = false;
  bool pattern = false;
  double mirror = 0;  // A[j][i] = mirror A[i][j], unless it is 0.
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t entries = 0;
  std::string description;
};

struct MarketEntry {
  int32_t row;
  int32_t column;
  double value;
};

// The entries in the file's order. An array has only values.
struct MarketEntries {
  Dataset owner;  // Of the columns and values, which a matrix may keep.
  Dataset rows_owner;
  std::span<int32_t> rows;
  std::span<int32_t> columns;
  std::span<double> values;
};

// Moves past comments. False at the end.
bool NextDataLine(WordLines& lines);
absl::StatusOr<int64_t> ParseWithin(const WordLines& lines, size_t position, int64_t low,
                                    int64_t high);

// In both, `lines` stands on the line of sizes.

// Parses on every core. The arrays may be longer than header.entries.
absl::StatusOr<MarketEntries> ParseEntries(const Source& source, const WordLines& lines,
                                           std::vector<Chunk> chunks, const MarketHeader& header);
// Calls visit(entry, line) for each entry in turn, which is several times slower.
absl::Status ForEachEntry(const Source& source, WordLines lines, const MarketHeader& header,
                          absl::FunctionRef<void(const MarketEntry&, int64_t)> visit);

}  // namespace nadir::io
