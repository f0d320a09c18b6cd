#include "client/io/table_layout.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <span>

#include "client/io/readings.h"
#include "client/io/table_header.h"
#include "client/io/table_sample.h"
#include "client/io/text_chunks.h"
#include "core/types/column_names.h"

namespace nadir::io {
namespace {

// Blank lines, comments, and Excel's "sep=;", above everything else.
struct Preamble {
  std::string_view rest;
  int64_t next_line = 1;
  std::optional<char> separator;
  std::string_view last_comment;
  int64_t last_comment_line = 0;
};

Preamble ReadPreamble(std::string_view text) {
  Preamble preamble{.rest = text};
  for (; !text.empty(); preamble.rest = text, ++preamble.next_line) {
    std::string_view line = TakeLine(text);
    if (line.starts_with("\"sep=")) line.remove_prefix(1);
    if (StartsWithComment(line)) {
      preamble.last_comment = line.substr(std::min(line.find_first_not_of("# "), line.size()));
      preamble.last_comment_line = preamble.next_line;
    } else if (line.size() > 4 && (line.starts_with("sep=") || line.starts_with("SEP=")) &&
               std::string_view(",;\t| :^~").find(line[4]) != std::string_view::npos) {
      preamble.separator = line[4];
    } else if (!std::all_of(line.begin(), line.end(), IsBlank)) {
      break;
    }
  }
  return preamble;
}

std::optional<SampleRecord> SplitComment(const Preamble& preamble, char separator) {
  Sample sample = TakeSample(preamble.last_comment, preamble.last_comment_line, separator);
  if (sample.records.empty()) return std::nullopt;
  return std::move(sample.records[0]);
}

// The first few cells that prove a mark settle it by majority.
std::optional<char> FindDecimalMark(std::span<const SampleRecord> rows,
                                    const std::vector<ColumnLayout>& columns,
                                    const std::vector<bool>& numeric) {
  constexpr int kEnoughLead = 50;
  int lead_of_points = 0;
  for (const SampleRecord& row : rows) {
    for (size_t column = 0; row.Fits(columns.size()) && column < columns.size() &&
                            std::abs(lead_of_points) < kEnoughLead;
         ++column) {
      const std::string_view text = row.cells[column].text;
      if (!numeric[column] || columns[column].kind != ColumnLayout::kNumbers ||
          std::none_of(text.begin(), text.end(), [](char c) { return c == '.' || c == ','; })) {
        continue;
      }
      if (const auto mark = Readings(text).proven_mark) lead_of_points += mark == '.' ? 1 : -1;
    }
  }
  if (lead_of_points == 0) return std::nullopt;
  return lead_of_points > 0 ? '.' : ',';
}

// A repeated name gets .1, .2, ..., as in R and pandas. Names that the file gives come first.
void MakeNamesDistinct(TableLayout& layout) {
  absl::flat_hash_set<std::string> taken;
  taken.reserve(layout.columns.size());
  std::vector<ColumnLayout*> repeats;
  for (const bool unnamed : {false, true}) {
    for (ColumnLayout& column : layout.columns) {
      if (column.unnamed == unnamed && !taken.insert(column.name).second)
        repeats.push_back(&column);
    }
  }
  absl::flat_hash_map<std::string, int> suffixes;
  for (ColumnLayout* column : repeats) {
    const std::string name = column->name;
    do {
      column->name = fmt::format("{}.{}", name, ++suffixes[name]);
    } while (!taken.insert(column->name).second);
    if (column != repeats.front()) continue;
    layout.notes.push_back(fmt::format("repeated column names are numbered: the second {} is {}",
                                       Quoted(name), Quoted(column->name)));
  }
}

void NameColumns(const Heading& heading, const TableOptions& options, TableLayout& layout) {
  for (size_t position = 0; position < layout.columns.size(); ++position) {
    ColumnLayout& column = layout.columns[position];
    if (heading.header) column.name = CanonicalText(heading.header->cells[position].Unescaped());
    column.unnamed = column.name.empty();
    if (column.unnamed) column.name = fmt::format("V{}", position + 1);
  }
  MakeNamesDistinct(layout);
  const absl::flat_hash_set<std::string> wanted(options.text_columns.begin(),
                                                options.text_columns.end());
  Dataset header;
  for (const ColumnLayout& column : layout.columns) header.columns.push_back({.name = column.name});
  header = Respelled(std::move(header), options.text_columns);
  for (size_t position = 0; position < layout.columns.size(); ++position) {
    ColumnLayout& column = layout.columns[position];
    column.kept_as_text = wanted.contains(header.columns[position].name);
    if (column.kept_as_text) column.kind = ColumnLayout::kText;
  }
  if (heading.has_row_names && !options.keep_row_names && !wanted.contains("") &&
      !layout.columns[0].kept_as_text) {
    layout.columns[0].kind = ColumnLayout::kSkipped;
    layout.notes.emplace_back("the first column has no name, and is left out as row names");
  }
}

void FindKinds(std::span<const SampleRecord> rows, TableLayout& layout) {
  bool has_bare_cell = false;
  bool has_quoted_number = false;
  for (const SampleRecord& row : rows) {
    for (size_t position = 0; position < std::min(row.used, layout.columns.size()); ++position) {
      const SampleCell& cell = row.cells[position];
      has_bare_cell = has_bare_cell || (!cell.quoted && !cell.text.empty());
      has_quoted_number = has_quoted_number || (cell.quoted && cell.kind == SampleCell::kNumber);
      ColumnLayout::Kind& kind = layout.columns[position].kind;
      if (kind == ColumnLayout::kNumbers && !ParseNumberOrMissing(cell.text, layout.PlainMark())) {
        kind = ColumnLayout::kText;
      }
    }
  }
  layout.quotes_mark_text = has_bare_cell || !has_quoted_number;
}

void NoteGuesses(const Sample& sample, const Heading& heading, const TableOptions& options,
                 TableLayout& layout) {
  const SampleRecord& first = sample.records.front();
  const int64_t top = heading.header ? layout.header_line : sample.records[heading.first_data].line;
  if (first.line < top) {
    layout.notes.push_back(
        fmt::format("the text above line {} is skipped as a title: {}", top,
                    Quoted(first.cells[std::max<size_t>(first.used, 1) - 1].text)));
  }
  if (heading.units_line > 0) {
    layout.notes.push_back(fmt::format("line {} is skipped as a row of units", heading.units_line));
  }
  if (heading.header && !options.header && heading.header->Count(SampleCell::kNumber) > 0) {
    layout.notes.push_back(fmt::format(
        "line {} is taken as the header, though it holds numbers; pass --no-header if it is data",
        top));
  }
}

}  // namespace

absl::StatusOr<TableLayout> FindLayout(const Source& source, const TableOptions& options) {
  const Preamble preamble = ReadPreamble(source.text());
  const Sample sample = preamble.separator
                            ? TakeSample(preamble.rest, preamble.next_line, *preamble.separator)
                            : TakeBestSample(preamble.rest, preamble.next_line,
                                             options.format != "table", options.decimal);
  if (sample.records.empty()) return source.Error("has no rows of data; export the data again");
  if (sample.broken_quote != nullptr) {
    return source.ErrorAt(1 + CountLineEnds({source.text().begin(), sample.broken_quote}),
                          sample.broken_quote, kBrokenQuoteMessage);
  }
  NADIR_ASSIGN_OR_RETURN(
      const Heading heading,
      FindHeading(source, sample, SplitComment(preamble, sample.separator), options.header));
  const auto rows = std::span(sample.records).subspan(heading.first_data);
  if (rows.empty()) {
    return source.Error("has a header but no rows of data; if line {} is data, pass --no-header",
                        sample.records.back().line);
  }
  TableLayout layout{.separator = sample.separator,
                     .header_line = heading.header ? heading.header->line : 0,
                     .data_start = rows.front().start,
                     .skip_comments = heading.numeric[0],
                     .columns = std::vector<ColumnLayout>(sample.width)};
  // The sample passed over empty rows, and rows that start "# ", which are data if text starts all.
  if (heading.first_data > 0) layout.data_start = sample.records[heading.first_data - 1].stop;
  NoteGuesses(sample, heading, options, layout);
  NameColumns(heading, options, layout);
  layout.decimal_mark =
      options.decimal ? options.decimal : FindDecimalMark(rows, layout.columns, heading.numeric);
  FindKinds(rows, layout);
  return layout;
}

}  // namespace nadir::io
