// A table from end to end: layout, rows, written numbers, and what the user should hear of.

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "client/io/cell_scanner.h"
#include "client/io/formats.h"
#include "client/io/table_rows.h"
#include "client/io/written_numbers.h"

namespace nadir::io {
namespace {

std::string Describe(const TableLayout& layout) {
  std::string separator = Quoted({&layout.separator, 1}) + " between cells";
  if (layout.separator == ',') separator = "commas";
  if (layout.separator == ';') separator = "semicolons";
  if (layout.separator == '\t') separator = "tabs";
  if (layout.separator == kBlanks) separator = "spaces";
  if (layout.separator == kColons) separator = "double colons";
  if (layout.columns.size() == 1) separator = "one column";
  return fmt::format(
      "table, {}{}, {}", separator, layout.decimal_mark == ',' ? ", decimal commas" : "",
      layout.header_line > 0 ? fmt::format("header on line {}", layout.header_line) : "no header");
}

// A spreadsheet's totals would be fitted as one more row, and an extreme one.
absl::Status RefuseTotals(const Source& source, const TableLayout& layout,
                          const ParsedTable& table) {
  constexpr auto kSummaries =
      std::to_array<std::string_view>({"total", "totals", "grand total", "sum", "average", "mean"});
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const ParsedColumn& column = table.columns[i];
    if (!column.numbers.empty() && !std::isnan(column.numbers.back())) break;
    if (column.codes.empty() || column.codes.back() < 0) continue;
    const std::string& label = column.levels[column.codes.back()];
    const std::string word = absl::StrReplaceAll(absl::AsciiStrToLower(label), {{":", ""}});
    if (std::ranges::count(kSummaries, word) > 0 && !layout.columns[i].kept_as_text &&
        std::count(column.codes.begin(), column.codes.end(), column.codes.back()) == 1) {
      return source.Error(
          "{}: {} starts what looks like a summary row; remove the line, or if it is data, name "
          "the column {} in --categorical",
          table.dataset.Place(table.dataset.rows - 1), Quoted(label),
          Quoted(layout.columns[i].name));
    }
    break;
  }
  return absl::OkStatus();
}

std::optional<std::string> NoteMissingWords(const ParsedColumn& column) {
  if (column.missing_spelling.empty()) return std::nullopt;
  return fmt::format("{} is read as missing; to make it a level, put it in quotes in the file",
                     Quoted(column.missing_spelling));
}

std::optional<std::string> NoteNearDuplicates(const ParsedColumn& column) {
  constexpr size_t kMaxLevels = 1000;  // With more, the column holds names rather than categories.
  if (column.levels.size() > kMaxLevels) return std::nullopt;
  absl::flat_hash_map<std::string, const std::string*> by_key;
  for (const std::string& level : column.levels) {
    std::string key = absl::AsciiStrToLower(level);
    if (key.ends_with('.')) key.pop_back();
    const auto [first, is_new] = by_key.try_emplace(std::move(key), &level);
    if (is_new) continue;
    return fmt::format("{} and {} are two levels; spell them alike if they are one",
                       Quoted(*first->second), Quoted(level));
  }
  return std::nullopt;
}

// One note of each kind, however wide the table.
void NoteTextColumns(const ParsedTable& table, TableLayout& layout) {
  for (const auto note_of : {NoteMissingWords, NoteNearDuplicates}) {
    std::string first;
    int64_t others = -1;
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (layout.columns[i].kind != ColumnLayout::kText) continue;
      const auto note = note_of(table.columns[i]);
      if (note && ++others == 0) {
        first = fmt::format("column {}: {}", Quoted(layout.columns[i].name), *note);
      }
    }
    if (others > 0) first += fmt::format(" (and likewise in {} more)", others);
    if (others >= 0) layout.notes.push_back(first);
  }
}

// A spreadsheet's margin: no name and no values. Without a header, columns are known by position.
bool IsMargin(const TableLayout& layout, size_t position, const ParsedColumn& column) {
  return layout.columns[position].unnamed && layout.columns.size() > 1 &&
         (layout.header_line > 0 || position == 0) && column.codes.empty() &&
         std::all_of(column.numbers.begin(), column.numbers.end(),
                     [](double value) { return std::isnan(value); });
}

}  // namespace

absl::StatusOr<Input> ReadTable(const Source& source, const TableOptions& options) {
  NADIR_ASSIGN_OR_RETURN(std::vector<Chunk> chunks, SplitIntoChunks(source));
  NADIR_ASSIGN_OR_RETURN(TableLayout layout, FindLayout(source, options));
  NADIR_ASSIGN_OR_RETURN(ParsedTable table, ParseRows(source, std::move(chunks), layout));
  NADIR_RETURN_IF_ERROR(RefuseTotals(source, layout, table));
  NADIR_RETURN_IF_ERROR(ReadWrittenNumbers(source, layout, table));
  NoteTextColumns(table, layout);
  Dataset& dataset = table.dataset;
  if (layout.columns.size() == 1 && dataset.lines.back() - dataset.lines.front() >= dataset.rows) {
    layout.notes.emplace_back("blank lines are skipped; write NA for a missing value");
  }
  if (table.first_empty_row > 0 && table.first_empty_row < dataset.lines.back()) {
    layout.notes.push_back(
        fmt::format("rows of empty cells are skipped, the first on line {}; write NA in one to "
                    "keep its place",
                    table.first_empty_row));
  }
  dataset.columns.reserve(table.columns.size());
  for (size_t i = 0; i < table.columns.size(); ++i) {
    ParsedColumn& column = table.columns[i];
    if (layout.columns[i].kind == ColumnLayout::kSkipped || IsMargin(layout, i, column)) continue;
    Column& added = dataset.columns.emplace_back(Column{.name = std::move(layout.columns[i].name)});
    if (layout.columns[i].kind == ColumnLayout::kText) {
      added.cells = Text{column.codes, dataset.Own(std::move(column.levels))};
    } else {
      added.cells = Values(std::span<const double>(column.numbers));
    }
  }
  return Input{.dataset = std::move(dataset),
               .description = Describe(layout),
               .notes = std::move(layout.notes)};
}

}  // namespace nadir::io
