// A text in runs of whole lines, counted so that threads can parse them straight into place.
#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "client/io/source.h"

namespace nadir::io {

struct Chunk {
  std::string_view text;
  int64_t first_line = 1;
  int64_t line_ends = 0;
  int64_t filled_lines = 0;  // Lines of one character or more.
  int64_t colons = 0;
  bool has_quotes = false;

  // Takes in the chunk that follows this one.
  void Absorb(const Chunk& next);
};

// A line ends with LF, CRLF or CR.
inline bool IsLineEnd(char character) { return character == '\n' || character == '\r'; }
inline bool IsBlank(char character) { return character == ' ' || character == '\t'; }

inline const char* FindLineEnd(const char* at, const char* end) {
  while (at != end && !IsLineEnd(*at)) ++at;
  return at;
}

// `at` is on a line end, or equals `end`.
inline const char* SkipLineEnd(const char* at, const char* end) {
  if (at == end) return at;
  return at + (at[0] == '\r' && at + 1 != end && at[1] == '\n' ? 2 : 1);
}

int64_t CountLineEnds(std::string_view text);

// Removes the first line from `text`, and returns it without its end.
std::string_view TakeLine(std::string_view& text);
// Removes the first word from `line`. It is empty when only spaces and tabs are left.
std::string_view TakeWord(std::string_view& line);

// Refuses a source that is not UTF-8 text.
absl::StatusOr<std::vector<Chunk>> SplitIntoChunks(const Source& source);

// Leaves out the text before `start`, which begins a line.
void DropTextBefore(const char* start, std::vector<Chunk>& chunks);

// Moves `count` cells from position `from` to `to`, over the room that earlier chunks left unused.
template <class T>
void MoveDown(std::span<T> cells, size_t from, size_t count, size_t to) {
  if (from != to) std::copy(cells.data() + from, cells.data() + from + count, cells.data() + to);
}

}  // namespace nadir::io
