// Writing CSV that is exact, the same in every locale, and safe to open in a spreadsheet.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include "core/types/dataset.h"

namespace nadir {

// Collects a row's cells, and hands each finished row to `stream`, which the caller keeps open.
class CsvWriter {
 public:
  explicit CsvWriter(std::FILE* stream) : stream_(stream) {}

  // Quoted where needed. Text that a spreadsheet would run as a formula gets an apostrophe in
  // front; a plain number, such as the label +1, does not.
  CsvWriter& AddText(std::string_view text);
  // The shortest digits that read back as the same value. NaN is an empty cell.
  CsvWriter& AddNumber(double value);
  CsvWriter& AddNumber(float value);
  CsvWriter& AddInteger(int64_t value);
  void EndRow();

  // UNAVAILABLE if any row so far could not be written.
  absl::Status Flush();

 private:
  template <class Number>
  CsvWriter& AddDigits(Number value);

  std::FILE* stream_;
  std::string row_;  // Each cell is followed by a comma.
};

// Writes `table.columns`, by default under a header of their names, and flushes.
absl::Status WriteCsv(const Dataset& table, std::FILE* stream, bool has_header = true);

}  // namespace nadir
