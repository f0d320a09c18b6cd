// Splitting a table's text into records and cells.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "client/io/cells.h"

namespace nadir::io {

// The separator that stands for any run of spaces and tabs.
inline constexpr char kBlanks = ' ';
// The one that stands for "::", as in MovieLens's files.
inline constexpr char kColons = ':';

struct Cell {
  std::string_view text;  // Without padding or the enclosing quotes.
  bool quoted = false;
  bool has_doubled_quotes = false;

  std::string Unescaped() const;
};

// A line such as "# note" or "## note"; #N/A and #1 are cells.
bool StartsWithComment(std::string_view text);

class CellScanner {
 public:
  // `text` starts the line numbered `line`.
  CellScanner(std::string_view text, int64_t line, char separator, bool skip_comments = false);

  // Moves past lines that hold only padding and separators. False at the end of the text. Call it
  // only when the current record has no cell left.
  bool NextRecord();
  bool HasCell() const { return has_cell_; }
  Cell NextCell();

  // The quick way past a cell that is a bare number. Moves nowhere if it is not.
  bool NextNumber(char decimal_mark, double& value) {
    const char* start = SkipPadding(at_);
    const char* stop = ScanNumber(start, end_, decimal_mark, value);
    return stop != start && EndCell(stop);
  }

  const char* position() const { return at_; }
  int64_t line() const { return line_; }
  // Where a quote opened that never closed properly, or null. Scanning has then stopped on its
  // line.
  const char* broken_quote() const { return broken_quote_; }
  // The first line of nothing but separators that was passed over, or 0.
  int64_t first_empty_row() const { return first_empty_row_; }

 private:
  enum Role : uint8_t { kPadding = 1, kEndsCell = 2 };

  bool Has(char character, Role role) const {
    return (roles_[static_cast<uint8_t>(character)] & role) != 0;
  }
  const char* SkipPadding(const char* at) const {
    while (at != end_ && Has(*at, kPadding)) ++at;
    return at;
  }
  const char* FindCellEnd(const char* at) const;
  // Moves to the next cell or record, if the current cell can end at `stop`.
  bool EndCell(const char* stop) {
    if (stop == end_ || *stop != separator_ || may_be_long_) return EndPaddedCell(stop);
    at_ = stop + 1;
    return true;
  }
  bool EndPaddedCell(const char* stop);
  void EndLine(const char* line_end);
  Cell NextQuotedCell(const char* quote);
  const char* SkipEmptyCells() const;

  const char* at_;
  const char* end_;
  int64_t line_;
  char separator_;
  bool may_be_long_ = separator_ == kBlanks || separator_ == kColons;
  bool skip_comments_;
  bool has_cell_ = false;
  const char* broken_quote_ = nullptr;
  int64_t first_empty_row_ = 0;
  std::array<uint8_t, 256> roles_{};
};

// Whether a text of whole lines ends inside a quoted cell, given whether it starts inside one.
bool EndsInsideQuotes(std::string_view text, char separator, bool starts_inside);

inline constexpr std::string_view kBrokenQuoteMessage =
    "the quote that opens here is not closed at the end of its cell; close it, and double any "
    "quote inside the cell";

}  // namespace nadir::io
