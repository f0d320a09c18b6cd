#include "client/io/text_chunks.h"

#include <utf8/core.h>

#include <algorithm>

#include "client/io/parallel.h"

namespace nadir::io {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 20;

struct Census {
  Chunk chunk;
  uint8_t lowest = UINT8_MAX;
  uint8_t highest = 0;
};

// Free of branches, and with counters of one byte, so that the compiler uses vectors.
void CountBlock(const char* text, const char* following, size_t size, Census& census) {
  uint8_t line_ends = 0;
  uint8_t filled_lines = 0;
  uint8_t colons = 0;
  uint8_t quotes = 0;
  uint8_t lowest = census.lowest;
  uint8_t highest = census.highest;
  const auto is = [](char character, char wanted) -> uint8_t { return character == wanted; };
  for (size_t i = 0; i < size; ++i) {
    const uint8_t feed = is(text[i], '\n');
    const uint8_t carriage = is(text[i], '\r');
    const uint8_t next_feed = is(following[i], '\n');
    line_ends += feed | (carriage & ~next_feed);
    filled_lines += (next_feed | is(following[i], '\r')) & ~(feed | carriage);
    colons += is(text[i], ':');
    quotes |= is(text[i], '"');
    lowest = std::min(lowest, static_cast<uint8_t>(text[i]));
    highest = std::max(highest, static_cast<uint8_t>(text[i]));
  }
  census.chunk.Absorb({.line_ends = line_ends,
                       .filled_lines = filled_lines,
                       .colons = colons,
                       .has_quotes = quotes != 0});
  census.lowest = lowest;
  census.highest = highest;
}

Census Count(std::string_view text) {
  constexpr size_t kBlockBytes = 240;
  Census census{.chunk = {.text = text}};
  if (text.empty()) return census;
  const size_t last = text.size() - 1;
  for (size_t at = 0; at < last; at += kBlockBytes) {
    CountBlock(&text[at], &text[at + 1], std::min(kBlockBytes, last - at), census);
  }
  CountBlock(&text[last], "\r", 1, census);
  return census;
}

// The lines that follow the line ends in one stretch of `text`; the first stretch has line 1 too.
std::string_view LinesOfStretch(std::string_view text, size_t stretch) {
  const char* end = text.end();
  const char* from = text.begin() + stretch * kChunkBytes;
  const char* to = from + std::min<size_t>(kChunkBytes, end - from);
  const char* first_end = FindLineEnd(from, to);
  if (stretch > 0 && first_end == to) return {};
  return {stretch == 0 ? from : SkipLineEnd(first_end, end),
          SkipLineEnd(FindLineEnd(to, end), end)};
}

absl::Status CheckEncoding(const Source& source, const Census& census) {
  const std::string_view text = census.chunk.text;
  const char* bad =
      census.highest < 0x80 ? text.end() : utf8::find_invalid(text.begin(), text.end());
  if (census.lowest == 0) bad = std::find(text.begin(), bad, '\0');
  if (bad == text.end()) return absl::OkStatus();
  return source.ErrorAt(
      1 + CountLineEnds({source.text().begin(), bad}), bad,
      fmt::format("the byte 0x{:02X} is not UTF-8 text; save the file as UTF-8 (\"CSV UTF-8\" in a "
                  "spreadsheet), or convert it with iconv",
                  static_cast<uint8_t>(*bad)));
}

}  // namespace

void Chunk::Absorb(const Chunk& next) {
  text = {text.data(), text.size() + next.text.size()};
  line_ends += next.line_ends;
  filled_lines += next.filled_lines;
  colons += next.colons;
  has_quotes = has_quotes || next.has_quotes;
}

int64_t CountLineEnds(std::string_view text) { return Count(text).chunk.line_ends; }

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line(text.begin(), FindLineEnd(text.begin(), text.end()));
  text = {SkipLineEnd(line.end(), text.end()), text.end()};
  return line;
}

std::string_view TakeWord(std::string_view& line) {
  const char* start = std::find_if_not(line.begin(), line.end(), IsBlank);
  const std::string_view word(start, std::find_if(start, line.end(), IsBlank));
  line = {word.end(), line.end()};
  return word;
}

absl::StatusOr<std::vector<Chunk>> SplitIntoChunks(const Source& source) {
  const std::string_view text = source.text();
  std::vector<Chunk> chunks((text.size() + kChunkBytes - 1) / kChunkBytes);
  NADIR_RETURN_IF_ERROR(RunTasks(chunks.size(), [&](size_t stretch, size_t /*worker*/) {
    const Census census = Count(LinesOfStretch(text, stretch));
    chunks[stretch] = census.chunk;
    absl::Status status = CheckEncoding(source, census);
    if (!census.chunk.text.empty()) source.Release(census.chunk.text);
    return status;
  }));
  std::erase_if(chunks, [](const Chunk& chunk) { return chunk.text.empty(); });
  for (size_t i = 1; i < chunks.size(); ++i) {
    chunks[i].first_line = chunks[i - 1].first_line + chunks[i - 1].line_ends;
  }
  return chunks;
}

void DropTextBefore(const char* start, std::vector<Chunk>& chunks) {
  std::erase_if(chunks, [&](const Chunk& chunk) { return chunk.text.end() <= start; });
  if (chunks.empty()) return;
  Chunk& first = chunks.front();
  const Chunk dropped = Count({first.text.begin(), start}).chunk;
  first.text.remove_prefix(dropped.text.size());
  first.first_line += dropped.line_ends;
  first.line_ends -= dropped.line_ends;
  first.filled_lines -= dropped.filled_lines;
  first.colons -= dropped.colons;
}

}  // namespace nadir::io
