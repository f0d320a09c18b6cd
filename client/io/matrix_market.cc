// Matrix Market: a banner, comments, a line of sizes, and then one entry a line.

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>

#include "client/io/formats.h"
#include "client/io/market_entries.h"
#include "client/io/sparse_rows.h"

namespace nadir::io {
namespace {

// An empty row takes memory and no room in the file, so only this limit stands behind the header.
constexpr int64_t kMaxEmptyRows = int64_t{1} << 24;

std::string Lowered(std::string_view text) {
  return absl::AsciiStrToLower({text.data(), text.size()});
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

// Entries go down the columns; with a mirror, each column starts at or below the diagonal.
absl::StatusOr<Matrix> BuildArray(const MarketEntries& entries, const MarketHeader& header,
                                  Dataset& dataset) {
  std::span<double> values = entries.values.first(header.entries);
  if (header.mirror == 0) {
    dataset.Own(entries.owner.owners);
  } else {
    const int64_t size = header.rows;
    NADIR_ASSIGN_OR_RETURN(values, AllocateIn<double>(dataset, size * size));
    for (int64_t column = 0, next = 0; column < size; ++column) {
      for (int64_t row = header.mirror < 0 ? column + 1 : column; row < size; ++row, ++next) {
        values[column * size + row] = entries.values[next];
        values[row * size + column] = header.mirror * entries.values[next];
      }
    }
  }
  return DenseMatrix{header.columns, /*column_major=*/true, std::span<const double>(values)};
}

// Calls visit(entry) for the entry and for its mirror image, if it has one.
template <class Visit>
void WithImage(const MarketEntry& entry, const MarketHeader& header, Visit visit) {
  visit(entry);
  if (header.mirror != 0 && entry.row != entry.column)
    visit(MarketEntry{entry.column, entry.row, header.mirror * entry.value});
}

absl::Status RefuseRepeat(const Source& source, const WordLines& lines, const MarketHeader& header,
                          int64_t row, int64_t column) {
  int64_t last_line = 0;
  NADIR_RETURN_IF_ERROR(
      ForEachEntry(source, lines, header, [&](const MarketEntry& given, int64_t line) {
        WithImage(given, header, [&](const MarketEntry& entry) {
          if (entry.row == row && entry.column == column) last_line = line;
        });
      }));
  return source.Error("line {}: row {}, column {} is given twice; {}", last_line, row + 1,
                      column + 1,
                      header.mirror == 0 ? "keep one value for it" : "list one triangle only");
}

// Entries that come row by row stay where they are.
absl::StatusOr<Matrix> BuildRows(const Source& source, const WordLines& lines,
                                 const MarketEntries& entries, const MarketHeader& header,
                                 Dataset& dataset) {
  const auto for_each_stored = [&](auto visit) {
    for (int64_t k = 0; k < header.entries; ++k)
      WithImage({entries.rows[k], entries.columns[k], entries.values[k]}, header, visit);
  };
  // Row i is counted at i + 2, so that placing its entries moves starts[i + 1] to its end.
  NADIR_ASSIGN_OR_RETURN(auto starts, AllocateIn<int64_t>(dataset, header.rows + 2));
  for_each_stored([&](const MarketEntry& entry) { ++starts[size_t{2} + entry.row]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::span<int32_t> indices = entries.columns.first(header.entries);
  std::span<double> values = entries.values.first(header.entries);
  if (header.mirror == 0 && std::ranges::is_sorted(entries.rows.first(header.entries))) {
    dataset.Own(entries.owner.owners);
    starts = starts.subspan(1);
  } else {
    NADIR_ASSIGN_OR_RETURN(indices, AllocateIn<int32_t>(dataset, starts.back()));
    NADIR_ASSIGN_OR_RETURN(values, AllocateIn<double>(dataset, starts.back()));
    for_each_stored([&](const MarketEntry& entry) {
      const int64_t at = starts[size_t{1} + entry.row]++;
      indices[at] = entry.column;
      values[at] = entry.value;
    });
  }
  for (int64_t row = 0; row < header.rows; ++row) {
    const size_t count = starts[row + 1] - starts[row];
    const auto repeat =
        SortRow(indices.subspan(starts[row], count), values.subspan(starts[row], count));
    if (repeat) return RefuseRepeat(source, lines, header, row, *repeat);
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
  NADIR_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks, SplitIntoChunks(source));
  int64_t lines_in_file = 0;
  for (const Chunk& chunk : chunks) lines_in_file += chunk.filled_lines;
  WordLines lines(source, chunks);
  if (!lines.Next() || !LooksLikeMatrixMarket(lines.words()[0])) {
    return source.Error(
        "line 1: a Matrix Market file starts with a line such as "
        "%%MatrixMarket matrix coordinate real general; add it, or pass --format");
  }
  NADIR_ASSIGN_OR_RETURN(MarketHeader header, ParseBanner(lines));
  if (!NextDataLine(lines)) return source.Error("ends before its sizes; copy the whole file again");
  NADIR_RETURN_IF_ERROR(ParseSizes(lines, lines_in_file, header));
  Input input{.dataset = {.rows = header.rows}, .description = header.description};
  NADIR_ASSIGN_OR_RETURN(const MarketEntries entries, ParseEntries(source, lines, chunks, header));
  NADIR_ASSIGN_OR_RETURN(input.dataset.matrix,
                         header.coordinate
                             ? BuildRows(source, lines, entries, header, input.dataset)
                             : BuildArray(entries, header, input.dataset));
  return input;
}

}  // namespace nadir::io
