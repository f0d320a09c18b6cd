// Matrix Market: a banner, comments, a line of sizes, and then one entry a line.

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "client/io/formats.h"
#include "client/io/sparse_rows.h"
#include "client/io/word_lines.h"

namespace nadir::io {
namespace {

// An empty row takes memory and no room in the file, so only this limit stands behind the header.
constexpr int64_t kMaxEmptyRows = int64_t{1} << 24;

struct MarketHeader {
  bool coordinate = false;
  bool pattern = false;
  double mirror = 0;  // A[j][i] = mirror A[i][j], unless it is 0.
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t entries = 0;
  std::string description;
};

struct Entry {
  int32_t row;
  int32_t column;
  double value;
};

std::string Lowered(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
}

bool NextDataLine(WordLines& lines) {
  while (lines.Next()) {
    if (!lines.words()[0].starts_with('%')) return true;
  }
  return false;
}

absl::StatusOr<MarketHeader> ParseBanner(const WordLines& lines) {
  NADIR_RETURN_IF_ERROR(lines.Expect(5, "%%MatrixMarket matrix FORMAT FIELD SYMMETRY"));
  const std::string format = Lowered(lines.words()[2]);
  const std::string field = Lowered(lines.words()[3]);
  const std::string symmetry = Lowered(lines.words()[4]);
  MarketHeader header{
      .coordinate = format == "coordinate",
      .pattern = field == "pattern",
      .description = fmt::format("Matrix Market, {}, {}, {}", format, field, symmetry)};
  if (Lowered(lines.words()[1]) != "matrix") return lines.RefuseWord(1, "must be matrix");
  if (!header.coordinate && format != "array")
    return lines.RefuseWord(2, "must be coordinate or array");
  if (field != "real" && field != "double" && field != "integer" && field != "unsigned-integer" &&
      !(header.pattern && header.coordinate)) {
    return lines.RefuseWord(3, "must be real, integer or, with coordinates, pattern");
  }
  if (symmetry == "symmetric" || symmetry == "hermitian") {
    header.mirror = 1;
  } else if (symmetry == "skew-symmetric") {
    header.mirror = -1;
  } else if (symmetry != "general") {
    return lines.RefuseWord(4, "must be general, symmetric or skew-symmetric");
  }
  return header;
}

absl::StatusOr<int64_t> ParseWithin(const WordLines& lines, size_t position, int64_t low,
                                    int64_t high) {
  const auto count = ParseCount(lines.words()[position]);
  if (count && *count >= low && *count <= high) return *count;
  return lines.RefuseWord(position, fmt::format("must be a whole number from {} to {}", low, high));
}

absl::Status ParseSizes(const WordLines& lines, int64_t lines_in_file, MarketHeader& header) {
  NADIR_RETURN_IF_ERROR(header.coordinate ? lines.Expect(3, "rows, columns, entries")
                                          : lines.Expect(2, "rows, columns"));
  NADIR_ASSIGN_OR_RETURN(header.rows, ParseWithin(lines, 0, 1, kMaxDimension));
  NADIR_ASSIGN_OR_RETURN(header.columns, ParseWithin(lines, 1, 1, kMaxDimension));
  if (header.mirror != 0 && header.rows != header.columns) {
    return lines.RefuseWord(1, "must equal the number of rows in a symmetric matrix");
  }
  header.entries = header.mirror == 0
                       ? header.rows * header.columns
                       : header.rows * (header.rows + (header.mirror > 0 ? 1 : -1)) / 2;
  if (header.coordinate) {
    NADIR_ASSIGN_OR_RETURN(header.entries, ParseWithin(lines, 2, 0, INT64_MAX));
  }
  if (header.entries > lines_in_file) {
    return lines.RefuseWord(
        header.coordinate ? 2 : 0,
        fmt::format("calls for {} entries, in a file of {} lines; copy the whole file again",
                    header.entries, lines_in_file));
  }
  if (header.rows - 2 * header.entries > kMaxEmptyRows) {
    return lines.RefuseWord(
        0, fmt::format("leaves over {} rows empty; correct the size", kMaxEmptyRows));
  }
  return absl::OkStatus();
}

absl::StatusOr<Entry> ParseEntry(const WordLines& lines, const MarketHeader& header) {
  Entry entry{.value = 1};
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

// Calls visit(entry, line) for each entry. `lines` stands on the line of sizes.
template <class Visit>
absl::Status ForEachEntry(const Source& source, WordLines lines, const MarketHeader& header,
                          Visit visit) {
  for (int64_t count = 0; count < header.entries; ++count) {
    if (!NextDataLine(lines)) {
      return source.Error(
          "line {}: the file ends after {} of its {} entries; copy the whole file again",
          lines.line(), count, header.entries);
    }
    NADIR_ASSIGN_OR_RETURN(const Entry entry, ParseEntry(lines, header));
    visit(entry, lines.line());
  }
  if (!NextDataLine(lines)) return absl::OkStatus();
  return lines.RefuseWord(
      0, fmt::format("follows the {} entries stated; correct the line of sizes", header.entries));
}

// Entries go down the columns; with a mirror, each column starts at or below the diagonal.
absl::StatusOr<Matrix> ReadArray(const Source& source, const WordLines& lines,
                                 const MarketHeader& header, Dataset& dataset) {
  NADIR_ASSIGN_OR_RETURN(const auto values,
                         AllocateIn<double>(dataset, header.rows * header.columns));
  const int64_t skip = header.mirror < 0 ? 1 : 0;
  int64_t row = skip;
  int64_t column = 0;
  NADIR_RETURN_IF_ERROR(
      ForEachEntry(source, lines, header, [&](const Entry& entry, int64_t /*line*/) {
        values[column * header.rows + row] = entry.value;
        if (header.mirror != 0) values[row * header.rows + column] = header.mirror * entry.value;
        if (++row < header.rows) return;
        ++column;
        row = header.mirror == 0 ? 0 : column + skip;
      }));
  return DenseMatrix{header.columns, /*column_major=*/true, std::span<const double>(values)};
}

// One pass counts each row's entries and a second places them, so nothing is stored twice.
absl::StatusOr<Matrix> ReadCoordinates(const Source& source, const WordLines& lines,
                                       const MarketHeader& header, Dataset& dataset) {
  const auto for_each_stored = [&](auto visit) {
    return ForEachEntry(source, lines, header, [&](const Entry& entry, int64_t line) {
      visit(entry, line);
      if (header.mirror == 0 || entry.row == entry.column) return;
      visit(Entry{entry.column, entry.row, header.mirror * entry.value}, line);
    });
  };
  // Row i is counted at i + 2, so that placing its entries moves starts[i + 1] to its end.
  NADIR_ASSIGN_OR_RETURN(const auto starts, AllocateIn<int64_t>(dataset, header.rows + 2));
  NADIR_RETURN_IF_ERROR(for_each_stored(
      [&](const Entry& entry, int64_t /*line*/) { ++starts[size_t{2} + entry.row]; }));
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  NADIR_ASSIGN_OR_RETURN(const auto indices, AllocateIn<int32_t>(dataset, starts.back()));
  NADIR_ASSIGN_OR_RETURN(const auto values, AllocateIn<double>(dataset, starts.back()));
  NADIR_RETURN_IF_ERROR(for_each_stored([&](const Entry& entry, int64_t /*line*/) {
    const int64_t at = starts[size_t{1} + entry.row]++;
    indices[at] = entry.column;
    values[at] = entry.value;
  }));
  for (int64_t row = 0; row < header.rows; ++row) {
    const size_t count = starts[row + 1] - starts[row];
    const auto repeat =
        SortRow(indices.subspan(starts[row], count), values.subspan(starts[row], count));
    if (!repeat) continue;
    int64_t last_line = 0;
    NADIR_RETURN_IF_ERROR(for_each_stored([&](const Entry& entry, int64_t line) {
      if (entry.row == row && entry.column == *repeat) last_line = line;
    }));
    return source.Error("line {}: row {}, column {} is given twice; {}", last_line, row + 1,
                        *repeat + 1,
                        header.mirror == 0 ? "keep one value for it" : "list one triangle only");
  }
  return SparseMatrix{header.columns, starts.first(header.rows + 1), indices,
                      std::span<const double>(values)};
}

}  // namespace

bool LooksLikeMatrixMarket(std::string_view text) {
  const std::string start = Lowered(text.substr(0, 14));
  return start.starts_with("%%matrixmarket") || start.starts_with("%matrixmarket");
}

absl::StatusOr<Input> ReadMatrixMarket(const Source& source) {
  NADIR_ASSIGN_OR_RETURN(std::vector<Chunk> chunks, SplitIntoChunks(source));
  int64_t lines_in_file = 0;
  for (const Chunk& chunk : chunks) lines_in_file += chunk.filled_lines;
  WordLines lines(source, std::move(chunks));
  if (!lines.Next() || !LooksLikeMatrixMarket(lines.words()[0])) {
    return source.Error(
        "line 1: a Matrix Market file starts with a line such as "
        "%%MatrixMarket matrix coordinate real general; add it, or pass --format");
  }
  NADIR_ASSIGN_OR_RETURN(MarketHeader header, ParseBanner(lines));
  if (!NextDataLine(lines)) return source.Error("ends before its sizes; copy the whole file again");
  NADIR_RETURN_IF_ERROR(ParseSizes(lines, lines_in_file, header));
  Input input{.dataset = {.rows = header.rows}, .description = header.description};
  const auto read = header.coordinate ? ReadCoordinates : ReadArray;
  NADIR_ASSIGN_OR_RETURN(input.dataset.matrix, read(source, lines, header, input.dataset));
  return input;
}

}  // namespace nadir::io
