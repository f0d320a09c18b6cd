#include "client/io/cell_scanner.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "client/io/text_chunks.h"

namespace nadir::io {
namespace {

const char* FindQuote(const char* at, const char* end) {
  const void* quote = std::memchr(at, '"', end - at);
  return quote == nullptr ? end : static_cast<const char*>(quote);
}

// The first quote from `at` on that is not one of a pair, or `end`.
const char* FindClosingQuote(const char* at, const char* end, bool& passed_pair) {
  for (at = FindQuote(at, end); end - at > 1 && at[1] == '"'; at = FindQuote(at + 2, end)) {
    passed_pair = true;
  }
  return at;
}

inline std::string_view Trimmed(const char* start, const char* stop) {
  while (start != stop && IsBlank(*start)) ++start;
  while (start != stop && IsBlank(stop[-1])) --stop;
  return {start, stop};
}

bool OpensCell(const char* quote, const char* text_start, char separator) {
  const char* at = quote;
  while (at != text_start && at[-1] != separator && IsBlank(at[-1])) --at;
  return at == text_start || at[-1] == separator || IsLineEnd(at[-1]) ||
         (separator == kBlanks && at != quote);
}

}  // namespace

std::string Cell::Unescaped() const {
  if (!has_doubled_quotes) return std::string(text);
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\"\"", "\""}});
}

bool StartsWithComment(std::string_view text) {
  return text.starts_with('#') &&
         (text.size() == 1 || text[1] == ' ' || text[1] == '#' || IsLineEnd(text[1]));
}

CellScanner::CellScanner(std::string_view text, int64_t line, char separator, bool skip_comments)
    : at_(text.begin()),
      end_(text.end()),
      line_(line),
      separator_(separator),
      skip_comments_(skip_comments) {
  roles_[' '] = roles_['\t'] = separator == kBlanks ? kPadding | kEndsCell : kPadding;
  roles_['\n'] = roles_['\r'] = kEndsCell;
  if (separator != kBlanks) roles_[static_cast<uint8_t>(separator)] = kEndsCell;
}

// A lone "" is how writers spell a row of one missing cell, so it does not count as blank.
const char* CellScanner::SkipEmptyCells() const {
  const char* at = SkipPadding(at_);
  for (bool first = true; at != end_; first = false) {
    const bool quoted = std::string_view(at, end_).starts_with("\"\"");
    const char* after = quoted ? SkipPadding(at + 2) : at;
    if (after == end_ || *after != separator_) return first ? at : after;
    at = SkipPadding(after + 1);
  }
  return at;
}

bool CellScanner::NextRecord() {
  while (at_ != end_) {
    const bool comment = skip_comments_ && StartsWithComment({at_, end_});
    const char* stop = comment ? FindLineEnd(at_, end_) : SkipEmptyCells();
    if (stop != end_ && !IsLineEnd(*stop)) {
      has_cell_ = true;
      return true;
    }
    if (!comment && first_empty_row_ == 0 && stop != SkipPadding(at_)) first_empty_row_ = line_;
    EndLine(stop);
  }
  return false;
}

void CellScanner::EndLine(const char* line_end) {
  at_ = SkipLineEnd(line_end, end_);
  has_cell_ = false;
  ++line_;
}

bool CellScanner::EndPaddedCell(const char* stop) {
  const char* next = SkipPadding(stop);
  if (next == end_ || IsLineEnd(*next)) {
    EndLine(next);
    return true;
  }
  if (separator_ == kBlanks ? next == stop : *next != separator_) return false;
  at_ = separator_ == kBlanks ? next : next + 1;
  if (separator_ == kColons && at_ != end_ && *at_ == kColons) ++at_;
  return true;
}

// Eight bytes at a time, so that the length of a short cell costs no mispredicted branch.
inline const char* CellScanner::FindCellEnd(const char* at) const {
  constexpr uint64_t kOnes = 0x0101010101010101;
  // The lowest bit set is in the first byte under `limit`.
  const auto below = [](uint64_t bytes, uint8_t limit) {
    return (bytes - kOnes * limit) & ~bytes & (kOnes << 7);
  };
  for (uint64_t bytes = 0; end_ - at >= 8; at += 8) {
    std::memcpy(&bytes, at, 8);
    const uint64_t found =
        below(bytes ^ (kOnes * static_cast<uint8_t>(separator_)), 1) | below(bytes, '\r' + 1);
    if (found == 0) continue;
    at += std::countr_zero(found) / 8;
    break;
  }
  while (at != end_ && !Has(*at, kEndsCell)) ++at;
  return at;
}

Cell CellScanner::NextCell() {
  const char* start = SkipPadding(at_);
  if (start != end_ && *start == '"') return NextQuotedCell(start);
  const char* stop = FindCellEnd(start);
  EndCell(stop);
  return {.text = Trimmed(start, stop)};
}

Cell CellScanner::NextQuotedCell(const char* quote) {
  Cell cell{.quoted = true};
  const char* closing = FindClosingQuote(quote + 1, end_, cell.has_doubled_quotes);
  cell.text = Trimmed(quote + 1, closing);
  const bool one_line = FindLineEnd(quote, closing) == closing;
  if (closing != end_ && EndCell(closing + 1)) {
    if (!one_line) line_ += CountLineEnds({quote, closing});
    return cell;
  }
  if (closing != end_ && one_line) {  // As in "Big" Joe: the quotes are part of the text.
    const char* stop = FindCellEnd(closing);
    EndCell(stop);
    return {.text = Trimmed(quote, stop)};
  }
  broken_quote_ = quote;
  at_ = end_;
  has_cell_ = false;
  return {};
}

bool EndsInsideQuotes(std::string_view text, char separator, bool starts_inside) {
  bool inside = starts_inside;
  bool passed_pair = false;
  for (const char* at = text.begin();; ++at) {
    at = inside ? FindClosingQuote(at, text.end(), passed_pair) : FindQuote(at, text.end());
    if (at == text.end()) return inside;
    inside = !inside && OpensCell(at, text.begin(), separator);
  }
}

}  // namespace nadir::io
