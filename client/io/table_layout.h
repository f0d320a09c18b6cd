// How a table is written, as its first lines show.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/io/read.h"
#include "client/io/source.h"

namespace nadir::io {

struct TableOptions : ReadOptions {
  bool keep_row_names = false;
};

struct ColumnLayout {
  enum Kind : uint8_t { kNumbers, kText, kSkipped };

  std::string name;
  Kind kind = kNumbers;  // Numbers as far as the sample shows.
  bool unnamed = false;
  bool kept_as_text = false;  // At the user's wish.
};

struct TableLayout {
  char separator = ',';
  std::optional<char> decimal_mark;  // Empty while nothing has proved it.
  int64_t header_line = 0;           // 0 without a header.
  const char* data_start = nullptr;
  bool skip_comments = false;
  bool quotes_mark_text = true;  // So "NA" is a level. Not where numbers are quoted too.
  std::vector<ColumnLayout> columns;
  std::vector<std::string> notes;

  // The mark that bare numbers are read with. Between semicolons 1.234 may well be a thousand and
  // more, so until the mark is proved only whole numbers are.
  char PlainMark() const { return decimal_mark.value_or(separator == ';' ? '\0' : '.'); }
};

absl::StatusOr<TableLayout> FindLayout(const Source& source, const TableOptions& options);

}  // namespace nadir::io
