#include "client/io/market_entries.h"

#include <numeric>
#include <utility>

#include "client/io/mapping.h"
#include "client/io/parallel.h"

namespace nadir::io {
namespace {

absl::StatusOr<MarketEntry> ParseEntry(const WordLines& lines, const MarketHeader& header) {
  MarketEntry entry{.value = 1};
  if (header.coordinate) {
    NADIR_RETURN_IF_ERROR(header.pattern ? lines.Expect(2, "row, column")
                                         : lines.Expect(3, "row, column, value"));
    NADIR_ASSIGN_OR_RETURN(const int64_t row, ParseWithin(lines, 0, 1, header.rows));
    NADIR_ASSIGN_OR_RETURN(const int64_t column, ParseWithin(lines, 1, 1, header.columns));
    entry.row = static_cast<int32_t>(row - 1);
    entry.column = static_cast<int32_t>(column - 1);
  } else {
    NADIR_RETURN_IF_ERROR(lines.Expect(1, "the value"));
  }
  if (header.pattern) return entry;
  const size_t last = lines.words().size() - 1;
  const auto value = ParseNumberOrMissing(lines.words()[last]);
  if (!value) return lines.RefuseWord(last, "must be a number, such as 1.5e-3");
  if (header.coordinate && header.mirror < 0 && entry.row == entry.column && *value != 0) {
    return lines.RefuseWord(last, "must be 0 on the diagonal of a skew-symmetric matrix");
  }
  entry.value = *value;
  return entry;
}

// Reads an index up to `size` and the blanks after it, and counts it from 0. Null for all else.
const char* ScanIndex(const char* at, const char* end, int64_t size, int32_t& index) {
  int64_t number = 0;
  for (; at != end && *at >= '0' && *at <= '9' && number <= size; ++at)
    number = 10 * number + (*at - '0');
  if (number < 1 || number > size || (at != end && !IsBlank(*at) && !IsLineEnd(*at)))
    return nullptr;
  index = static_cast<int32_t>(number - 1);
  while (at != end && IsBlank(*at)) ++at;
  return at;
}

// A short cut past ParseEntry for a line of plain numbers. Returns its end, or else null.
const char* ScanEntry(const char* at, const char* end, const MarketHeader& header,
                      MarketEntry& entry) {
  while (at != end && IsBlank(*at)) ++at;
  if (header.coordinate) {
    at = ScanIndex(at, end, header.rows, entry.row);
    if (at != nullptr) at = ScanIndex(at, end, header.columns, entry.column);
    if (at == nullptr || (header.mirror < 0 && entry.row == entry.column)) return nullptr;
  }
  if (!header.pattern) {
    const char* start = std::exchange(at, ScanNumber(at, end, '.', entry.value));
    if (at == start) return nullptr;
    while (at != end && IsBlank(*at)) ++at;
  }
  return at == end || IsLineEnd(*at) ? at : nullptr;
}

// Puts the chunk's entries from position `first` on, and returns how many there were.
absl::StatusOr<size_t> ParseChunk(const Source& source, std::string_view text,
                                  const MarketHeader& header, size_t first,
                                  MarketEntries& entries) {
  size_t next = first;
  for (const char *at = text.begin(), *stop = at; at != text.end();
       at = SkipLineEnd(stop, text.end())) {
    MarketEntry entry{.value = 1};
    stop = ScanEntry(at, text.end(), header, entry);
    if (stop == nullptr) {
      stop = FindLineEnd(at, text.end());
      const char* word = std::find_if_not(at, stop, IsBlank);
      if (word == stop || *word == '%') continue;
      WordLines line(source, {Chunk{.text = {at, stop}}});
      line.Next();
      NADIR_ASSIGN_OR_RETURN(entry, ParseEntry(line, header));
    }
    if (header.coordinate) {
      entries.rows[next] = entry.row;
      entries.columns[next] = entry.column;
    }
    entries.values[next++] = entry.value;
  }
  source.Release(text);
  return next - first;
}

}  // namespace

bool NextDataLine(WordLines& lines) {
  while (lines.Next()) {
    if (!lines.words()[0].starts_with('%')) return true;
  }
  return false;
}

absl::StatusOr<int64_t> ParseWithin(const WordLines& lines, size_t position, int64_t low,
                                    int64_t high) {
  const auto count = ParseCount(lines.words()[position]);
  if (count && *count >= low && *count <= high) return *count;
  return lines.RefuseWord(position, fmt::format("must be a whole number from {} to {}", low, high));
}

absl::StatusOr<MarketEntries> ParseEntries(const Source& source, const WordLines& lines,
                                           std::vector<Chunk> chunks, const MarketHeader& header) {
  const char* end = source.text().end();
  DropTextBefore(SkipLineEnd(FindLineEnd(lines.words().back().end(), end), end), chunks);
  std::vector<size_t> firsts = {0};
  for (const Chunk& chunk : chunks) firsts.push_back(firsts.back() + chunk.filled_lines);
  MarketEntries entries;
  Dataset& owner = entries.owner;
  NADIR_ASSIGN_OR_RETURN(entries.values, AllocateIn<double>(owner, firsts.back()));
  if (header.coordinate) {
    NADIR_ASSIGN_OR_RETURN(entries.columns, AllocateIn<int32_t>(owner, firsts.back()));
    NADIR_ASSIGN_OR_RETURN(entries.rows, AllocateIn<int32_t>(entries.rows_owner, firsts.back()));
  }
  std::vector<size_t> counts(chunks.size());
  const absl::Status parsed = RunTasks(chunks.size(), [&](size_t k, size_t /*worker*/) {
    NADIR_ASSIGN_OR_RETURN(counts[k],
                           ParseChunk(source, chunks[k].text, header, firsts[k], entries));
    return absl::OkStatus();
  });
  if (!parsed.ok() ||
      std::cmp_not_equal(std::reduce(counts.begin(), counts.end()), header.entries)) {
    // Going through the lines in order finds the first fault, and its line.
    NADIR_RETURN_IF_ERROR(ForEachEntry(source, lines, header, [](const MarketEntry&, int64_t) {}));
    return source.Error("changed while it was being read; try again");
  }
  for (size_t k = 0, total = 0; k < chunks.size(); total += counts[k++]) {
    MoveDown(entries.values, firsts[k], counts[k], total);
    if (!header.coordinate) continue;
    MoveDown(entries.rows, firsts[k], counts[k], total);
    MoveDown(entries.columns, firsts[k], counts[k], total);
  }
  return entries;
}

absl::Status ForEachEntry(const Source& source, WordLines lines, const MarketHeader& header,
                          absl::FunctionRef<void(const MarketEntry&, int64_t)> visit) {
  for (int64_t count = 0; count < header.entries; ++count) {
    if (!NextDataLine(lines)) {
      return source.Error(
          "line {}: the file ends after {} of its {} entries; copy the whole file again",
          lines.line(), count, header.entries);
    }
    NADIR_ASSIGN_OR_RETURN(const MarketEntry entry, ParseEntry(lines, header));
    visit(entry, lines.line());
  }
  if (!NextDataLine(lines)) return absl::OkStatus();
  return lines.RefuseWord(
      0, fmt::format("follows the {} entries stated; correct the line of sizes", header.entries));
}

}  // namespace nadir::io
