// LIBSVM and SVMlight rows: [LABEL] [qid:ID] INDEX:VALUE ... [# comment]

#include <algorithm>
#include <charconv>
#include <cmath>

#include "client/io/cells.h"
#include "client/io/formats.h"
#include "client/io/levels.h"
#include "client/io/parallel.h"
#include "client/io/sparse_rows.h"
#include "client/io/text_chunks.h"

namespace nadir::io {
namespace {

constexpr std::string_view kQueryPrefix = "qid:";
constexpr uint32_t kMaxIndex = kMaxDimension - 1;

// Labels or query ids within one chunk.
struct Tags {
  bool present = false;
  std::vector<std::pair<size_t, std::string>> words;  // By row, those that are not numbers.
};

struct SparsePart {
  size_t first_row = 0;
  size_t first_entry = 0;
  size_t rows = 0;
  size_t entries = 0;
  int32_t lowest = 0;  // Indices are stored less 1, so -1 tells a zero-based file.
  int32_t highest = -1;
  Tags labels;
  Tags queries;
};

// Room for as many rows as there are lines, and as many entries as there are colons.
struct Arrays {
  std::span<int64_t> row_starts;  // One more than the rows.
  std::span<int64_t> lines;
  std::span<double> labels;
  std::span<double> queries;
  std::span<int32_t> indices;
  std::span<double> values;
};

bool EndsWord(char character) {
  return IsBlank(character) || IsLineEnd(character) || character == '#';
}

class PartParser {
 public:
  PartParser(const Source& source, const Chunk& chunk, const Arrays& arrays, const SparsePart& part)
      : source_(source),
        arrays_(arrays),
        part_(part),
        at_(chunk.text.begin()),
        end_(chunk.text.end()),
        line_(chunk.first_line) {}

  absl::StatusOr<SparsePart> Parse() && {
    for (; at_ != end_; ++line_) {
      if (SkipToWord()) NADIR_RETURN_IF_ERROR(ParseRow());
      at_ = SkipLineEnd(FindLineEnd(at_, end_), end_);
    }
    return std::move(part_);
  }

 private:
  // False at the end of the row.
  bool SkipToWord() {
    while (at_ != end_ && IsBlank(*at_)) ++at_;
    return at_ != end_ && !EndsWord(*at_);
  }
  std::string_view Word() const { return {at_, std::find_if(at_, end_, EndsWord)}; }

  double TakeTag(std::string_view word, std::optional<double> number, Tags& tags) {
    tags.present = true;
    if (!number) tags.words.emplace_back(part_.rows, CanonicalText(std::string(word)));
    at_ = word.end();
    return number.value_or(kMissingNumber);
  }

  absl::Status ParseRow() {
    const size_t row = part_.first_row + part_.rows;
    arrays_.lines[row] = line_;
    arrays_.labels[row] = kMissingNumber;
    if (const std::string_view label = Word(); label.find(':') == std::string_view::npos) {
      if (label.find(',') != std::string_view::npos) {
        return Refuse("holds a comma; give each row one label, with a point for decimals");
      }
      arrays_.labels[row] = TakeTag(label, ParseNumberOrMissing(label), part_.labels);
    }
    arrays_.queries[row] = kMissingNumber;
    if (SkipToWord() && *at_ == 'q' && Word().starts_with(kQueryPrefix)) {
      constexpr size_t kExactDigits = 15;
      const std::string_view id = Word().substr(kQueryPrefix.size());
      arrays_.queries[row] =
          TakeTag(id, id.size() <= kExactDigits ? ParseNumber(id) : std::nullopt, part_.queries);
    }
    NADIR_RETURN_IF_ERROR(ParseEntries());
    arrays_.row_starts[row + 1] = static_cast<int64_t>(part_.entries);
    ++part_.rows;
    return absl::OkStatus();
  }

  absl::Status ParseEntries() {
    const size_t first = part_.first_entry + part_.entries;
    size_t entry = first;
    for (; SkipToWord(); ++entry) {
      uint64_t index = 0;
      const auto [colon, error] = std::from_chars(at_, end_, index);
      if (colon == at_ || colon == end_ || *colon != ':') {
        return Refuse("is not INDEX:VALUE with a whole index of 0 or more; mend or remove it");
      }
      if (error != std::errc() || index > kMaxIndex) {
        return Refuse(fmt::format("has an index above {}; number the features anew", kMaxIndex));
      }
      const char* stop = ScanNumber(colon + 1, end_, '.', arrays_.values[entry]);
      if (stop == colon + 1 || (stop != end_ && !EndsWord(*stop))) {
        return Refuse("needs a number after the colon, such as 3:0.5");
      }
      arrays_.indices[entry] = static_cast<int32_t>(index) - 1;
      at_ = stop;
    }
    const auto indices = arrays_.indices.subspan(first, entry - first);
    if (indices.empty()) return absl::OkStatus();
    if (const auto repeat = SortRow(indices, arrays_.values.subspan(first, indices.size()))) {
      return source_.Error("line {}: index {} occurs twice; keep one value for it", line_,
                           *repeat + 1);
    }
    part_.lowest = std::min(part_.lowest, indices.front());
    part_.highest = std::max(part_.highest, indices.back());
    part_.entries += indices.size();
    return absl::OkStatus();
  }

  absl::Status Refuse(std::string_view reason) const {
    return source_.ErrorAt(line_, at_, fmt::format("{} {}", Quoted(Word()), reason));
  }

  const Source& source_;
  Arrays arrays_;
  SparsePart part_;
  const char* at_;
  const char* end_;
  int64_t line_;
};

absl::StatusOr<Arrays> AllocateArrays(size_t rows, size_t entries, Dataset& dataset) {
  Arrays arrays;
  NADIR_ASSIGN_OR_RETURN(arrays.row_starts, AllocateIn<int64_t>(dataset, rows + 1));
  NADIR_ASSIGN_OR_RETURN(arrays.lines, AllocateIn<int64_t>(dataset, rows));
  NADIR_ASSIGN_OR_RETURN(arrays.labels, AllocateIn<double>(dataset, rows));
  NADIR_ASSIGN_OR_RETURN(arrays.queries, AllocateIn<double>(dataset, rows));
  NADIR_ASSIGN_OR_RETURN(arrays.indices, AllocateIn<int32_t>(dataset, entries));
  NADIR_ASSIGN_OR_RETURN(arrays.values, AllocateIn<double>(dataset, entries));
  return arrays;
}

// Moves the parts together, and returns one part that stands for them all.
SparsePart JoinParts(std::vector<SparsePart>& parts, const Arrays& arrays) {
  SparsePart all;
  const auto join_tags = [&](Tags& from, Tags& to) {
    to.present = to.present || from.present;
    for (auto& [row, word] : from.words) to.words.emplace_back(all.rows + row, std::move(word));
  };
  for (SparsePart& part : parts) {
    for (size_t row = 1; row <= part.rows; ++row) {
      arrays.row_starts[all.rows + row] =
          arrays.row_starts[part.first_row + row] + static_cast<int64_t>(all.entries);
    }
    MoveDown(arrays.lines, part.first_row, part.rows, all.rows);
    MoveDown(arrays.labels, part.first_row, part.rows, all.rows);
    MoveDown(arrays.queries, part.first_row, part.rows, all.rows);
    MoveDown(arrays.indices, part.first_entry, part.entries, all.entries);
    MoveDown(arrays.values, part.first_entry, part.entries, all.entries);
    join_tags(part.labels, all.labels);
    join_tags(part.queries, all.queries);
    all.rows += part.rows;
    all.entries += part.entries;
    all.lowest = std::min(all.lowest, part.lowest);
    all.highest = std::max(all.highest, part.highest);
  }
  return all;
}

void AddTagColumn(const std::string& name, std::span<const double> numbers, Tags& tags,
                  Dataset& dataset) {
  if (!tags.present) return;
  if (tags.words.empty()) {
    dataset.columns.push_back({name, Values(numbers)});
    return;
  }
  std::vector<std::string> cells(numbers.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    if (!std::isnan(numbers[row])) cells[row] = fmt::format("{}", numbers[row]);
  }
  for (auto& [row, word] : tags.words) cells[row] = std::move(word);
  dataset.columns.push_back({name, MakeText(cells, dataset)});
}

bool IsEntry(std::string_view word) {
  const size_t colon = word.find(':');
  return word.starts_with(kQueryPrefix) ||
         (colon != std::string_view::npos && ParseCount(word.substr(0, colon)) &&
          ParseNumber(word.substr(colon + 1)));
}

}  // namespace

bool LooksLikeLibsvm(std::string_view text) {
  constexpr size_t kTellingBytes = 64 << 10;
  for (text = text.substr(0, kTellingBytes); !text.empty();) {
    std::string_view line = TakeLine(text);
    line = line.substr(0, line.find('#'));
    const std::string_view first = TakeWord(line);
    const std::string_view second = TakeWord(line);
    if (IsEntry(second) || (second.empty() && IsEntry(first))) return true;
    const bool label_alone = second.empty() && (first.empty() || ParseNumber(first));
    if (!label_alone && second.find(':') == std::string_view::npos) return false;
  }
  return false;
}

absl::StatusOr<Input> ReadLibsvm(const Source& source) {
  NADIR_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks, SplitIntoChunks(source));
  std::vector<SparsePart> parts;
  SparsePart room;
  for (const Chunk& chunk : chunks) {
    parts.push_back({.first_row = room.rows, .first_entry = room.entries});
    room.rows += chunk.filled_lines;
    room.entries += chunk.colons;
  }
  Input input;
  Dataset& dataset = input.dataset;
  NADIR_ASSIGN_OR_RETURN(const Arrays arrays, AllocateArrays(room.rows, room.entries, dataset));
  NADIR_RETURN_IF_ERROR(RunTasks(parts.size(), [&](size_t i, size_t /*worker*/) {
    NADIR_ASSIGN_OR_RETURN(parts[i], PartParser(source, chunks[i], arrays, parts[i]).Parse());
    source.Release(chunks[i].text);
    return absl::OkStatus();
  }));
  SparsePart all = JoinParts(parts, arrays);
  if (all.rows == 0) return source.Error("has no rows of data; export the data again");
  const auto indices = arrays.indices.first(all.entries);
  const int32_t first_index = all.lowest + 1;
  if (first_index == 0) {
    for (int32_t& index : indices) ++index;
  }
  dataset.rows = static_cast<int64_t>(all.rows);
  dataset.lines = arrays.lines.first(all.rows);
  dataset.matrix =
      SparseMatrix{.columns = std::max<int64_t>(int64_t{all.highest} + 2 - first_index, 1),
                   .row_starts = arrays.row_starts.first(all.rows + 1),
                   .indices = indices,
                   .values = std::span<const double>(arrays.values.first(all.entries)),
                   .first_index = first_index};
  AddTagColumn("label", arrays.labels.first(all.rows), all.labels, dataset);
  AddTagColumn("qid", arrays.queries.first(all.rows), all.queries, dataset);
  if (all.labels.present) dataset.response = "label";
  input.description = fmt::format("LIBSVM, indices from {}{}{}", first_index,
                                  all.labels.present ? "" : ", no labels",
                                  all.queries.present ? ", query ids" : "");
  return input;
}

}  // namespace nadir::io
