#include "client/io/table_rows.h"

#include <algorithm>

#include "client/io/cell_scanner.h"
#include "client/io/levels.h"
#include "client/io/parallel.h"
#include "client/io/table_header.h"

namespace nadir::io {
namespace {

// Rows are parsed into a tile and then moved to their columns, whole cache lines at a time.
constexpr size_t kTileCells = 16 << 10;
constexpr size_t kMinTileRows = 16;
// Repeats of later levels are found by MergeLevels, which can fetch its table ahead.
constexpr size_t kRememberedLevels = 16 << 10;

// Whole records, and the rows set aside for them. Blank and multi-line rows leave some unused.
struct Part {
  Chunk chunk;
  size_t first_row = 0;
  size_t rows = 0;
  size_t worker = 0;
  int64_t first_empty_row = 0;  // As in CellScanner.
};

// Joins chunks that a quoted line break runs across, and those too short to fill a tile.
absl::StatusOr<std::vector<Part>> PlanParts(const Source& source, const std::vector<Chunk>& chunks,
                                            char separator) {
  const auto ends_inside = [&](const Chunk& chunk, bool starts_inside) {
    if (!chunk.has_quotes) return starts_inside;
    const bool inside = EndsInsideQuotes(chunk.text, separator, starts_inside);
    source.Release(chunk.text);
    return inside;
  };
  std::vector<uint8_t> left_open(chunks.size());
  NADIR_RETURN_IF_ERROR(RunTasks(chunks.size() - 1, [&](size_t i, size_t /*worker*/) {
    left_open[i] = ends_inside(chunks[i], false) ? 1 : 0;
    return absl::OkStatus();
  }));
  std::vector<Part> parts;
  bool inside = false;
  for (size_t i = 0; i < chunks.size(); ++i) {
    if (i > 0 && (inside || parts.back().chunk.filled_lines < int64_t{kMinTileRows})) {
      parts.back().chunk.Absorb(chunks[i]);
    } else {
      parts.push_back({.chunk = chunks[i]});
    }
    inside = inside ? ends_inside(chunks[i], true) : left_open[i] != 0;
  }
  return parts;
}

// One thread's parser. Its codes are its own until MergeLevels.
class RowParser {
 public:
  struct TextState {
    Levels levels = Levels(kRememberedLevels);
    std::string missing_spelling;
  };

  RowParser(const Source& source, const TableLayout& layout, ParsedTable& table,
            std::span<int64_t> lines)
      : source_(source), layout_(layout), table_(table), lines_(lines) {
    for (const ColumnLayout& column : layout.columns) {
      kinds_.push_back(column.kind);
      text_slots_.push_back(static_cast<uint32_t>(texts_.size()));
      if (column.kind == ColumnLayout::kText) texts_.emplace_back();
    }
  }

  absl::Status Parse(Part& part) {
    const size_t width = kinds_.size();
    const size_t tile_rows =
        std::min<size_t>(std::max(kTileCells / width, kMinTileRows), part.chunk.filled_lines);
    tile_.resize(std::max(tile_.size(), tile_rows * width));
    CellScanner scanner(part.chunk.text, part.chunk.first_line, layout_.separator,
                        layout_.skip_comments);
    for (size_t count = tile_rows; count == tile_rows && count > 0; part.rows += count) {
      const size_t first_row = part.first_row + part.rows;
      for (count = 0; count < tile_rows && scanner.NextRecord(); ++count) {
        const int64_t line = scanner.line();
        NADIR_RETURN_IF_ERROR(ParseRecord(scanner, &tile_[count * width]));
        lines_[first_row + count] = line;
      }
      StoreTile(first_row, count);
    }
    part.first_empty_row = scanner.first_empty_row();
    source_.Release(part.chunk.text);
    return absl::OkStatus();
  }

  // Columns that were to be numbers and are not.
  const std::vector<size_t>& surprises() const { return surprises_; }
  TextState& text(size_t column) { return texts_[text_slots_[column]]; }

 private:
  absl::Status ParseRecord(CellScanner& scanner, double* row) {
    const int64_t line = scanner.line();
    const char mark = layout_.PlainMark();
    const size_t width = kinds_.size();
    size_t column = 0;
    for (; column < width && scanner.HasCell(); ++column) {
      if (kinds_[column] == ColumnLayout::kNumbers && scanner.NextNumber(mark, row[column]))
        continue;
      row[column] = ValueOf(scanner.NextCell(), column);
    }
    for (size_t extra = column + 1; scanner.HasCell(); ++extra) {
      if (!scanner.NextCell().text.empty()) column = extra;
    }
    if (scanner.broken_quote() != nullptr) {
      return source_.ErrorAt(scanner.line(), scanner.broken_quote(), kBrokenQuoteMessage);
    }
    return column == width ? absl::OkStatus() : WrongCellCount(source_, line, column, width);
  }

  // The cell's number or code.
  double ValueOf(const Cell& cell, size_t column) {
    if (kinds_[column] == ColumnLayout::kText) return CodeOf(cell, text(column));
    if (kinds_[column] == ColumnLayout::kSkipped) return 0;
    if (const auto number = ParseNumberOrMissing(cell.text, layout_.PlainMark())) return *number;
    kinds_[column] = ColumnLayout::kSkipped;
    surprises_.push_back(column);
    return 0;
  }

  int32_t CodeOf(const Cell& cell, TextState& state) const {
    if (cell.text.empty()) return -1;
    if (!(cell.quoted && layout_.quotes_mark_text) && IsMissingText(cell.text)) {
      if (cell.text > state.missing_spelling) state.missing_spelling = cell.text;
      return -1;
    }
    if (cell.has_doubled_quotes) return state.levels.CodeOf(cell.Unescaped());
    return state.levels.CodeOf(cell.text);
  }

  void StoreTile(size_t first_row, size_t count) {
    const size_t width = kinds_.size();
    for (size_t column = 0; column < width; ++column) {
      const auto store = [&]<class T>(std::span<T> cells) {
        for (size_t i = 0; i < count; ++i) {
          cells[first_row + i] = static_cast<T>(tile_[i * width + column]);
        }
      };
      if (kinds_[column] == ColumnLayout::kNumbers) store(table_.columns[column].numbers);
      if (kinds_[column] == ColumnLayout::kText) store(table_.columns[column].codes);
    }
  }

  const Source& source_;
  const TableLayout& layout_;
  ParsedTable& table_;
  std::span<int64_t> lines_;
  std::vector<ColumnLayout::Kind> kinds_;
  std::vector<uint32_t> text_slots_;
  std::vector<TextState> texts_;
  std::vector<double> tile_;
  std::vector<size_t> surprises_;
};

// The columns of each kind lie one after another in one block.
absl::StatusOr<ParsedTable> AllocateTable(const TableLayout& layout, size_t rows) {
  const auto cells_of = [&](ColumnLayout::Kind kind) {
    return rows * std::count_if(layout.columns.begin(), layout.columns.end(),
                                [&](const ColumnLayout& column) { return column.kind == kind; });
  };
  ParsedTable table{.columns = std::vector<ParsedColumn>(layout.columns.size())};
  NADIR_ASSIGN_OR_RETURN(auto numbers,
                         AllocateIn<double>(table.dataset, cells_of(ColumnLayout::kNumbers)));
  NADIR_ASSIGN_OR_RETURN(auto codes,
                         AllocateIn<int32_t>(table.dataset, cells_of(ColumnLayout::kText)));
  const auto take = [&](auto& block) {
    return std::exchange(block, block.subspan(rows)).first(rows);
  };
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (layout.columns[i].kind == ColumnLayout::kNumbers) table.columns[i].numbers = take(numbers);
    if (layout.columns[i].kind == ColumnLayout::kText) table.columns[i].codes = take(codes);
  }
  return table;
}

int32_t MergedCode(std::string_view text, Levels& levels) {
  if (IsAscii(text)) return levels.CodeOf(text);
  const std::string canonical = CanonicalText(std::string(text));
  return canonical.empty() ? -1 : levels.CodeOf(canonical);
}

// Renumbers the workers' codes in the order of the file, whichever worker read which part.
void MergeLevels(const std::vector<Part>& parts, std::vector<RowParser>& parsers, size_t position,
                 ParsedColumn& column) {
  constexpr int32_t kUnseen = -2;
  constexpr size_t kLookAhead = 16;
  std::vector<Levels> found;
  std::vector<std::vector<int32_t>> merged_codes;
  Levels levels;
  for (RowParser& parser : parsers) {
    RowParser::TextState& state = parser.text(position);
    column.missing_spelling = std::max(column.missing_spelling, state.missing_spelling);
    found.push_back(std::move(state.levels));
    merged_codes.emplace_back(found.back().size(), kUnseen);
  }
  for (const Part& part : parts) {
    const Levels& texts = found[part.worker];
    for (int32_t& code : column.codes.subspan(part.first_row, part.rows)) {
      if (code < 0) continue;
      int32_t& merged = merged_codes[part.worker][code];
      if (merged == kUnseen) {
        if (code + kLookAhead < texts.size()) levels.Prefetch(texts[code + kLookAhead]);
        merged = MergedCode(texts[code], levels);
      }
      code = merged;
    }
  }
  found.clear();
  column.levels = std::move(levels).Take();
}

template <class T>
void CloseGaps(const std::vector<Part>& parts, std::span<T>& cells) {
  if (cells.empty()) return;
  size_t rows = 0;
  for (const Part& part : parts) {
    MoveDown(cells, part.first_row, part.rows, rows);
    rows += part.rows;
  }
  cells = cells.first(rows);
}

}  // namespace

absl::StatusOr<ParsedTable> ParseRows(const Source& source, std::vector<Chunk> chunks,
                                      TableLayout& layout) {
  DropTextBefore(layout.data_start, chunks);
  NADIR_ASSIGN_OR_RETURN(std::vector<Part> parts, PlanParts(source, chunks, layout.separator));
  size_t capacity = 0;
  for (Part& part : parts) {
    part.first_row = capacity;
    // Each cell takes a byte at least, with its separator or line end.
    capacity += std::min<size_t>(part.chunk.filled_lines,
                                 (part.chunk.text.size() + 1) / layout.columns.size());
  }
  // The second round, if any, keeps the spellings of columns whose text began past the sample.
  while (true) {
    NADIR_ASSIGN_OR_RETURN(ParsedTable table, AllocateTable(layout, capacity));
    NADIR_ASSIGN_OR_RETURN(auto lines, AllocateIn<int64_t>(table.dataset, capacity));
    std::vector<RowParser> parsers(WorkerCount(parts.size()),
                                   RowParser(source, layout, table, lines));
    NADIR_RETURN_IF_ERROR(RunTasks(parts.size(), [&](size_t i, size_t worker) {
      parts[i].rows = 0;
      parts[i].worker = worker;
      return parsers[worker].Parse(parts[i]);
    }));
    bool surprised = false;
    for (const RowParser& parser : parsers) {
      for (const size_t column : parser.surprises())
        layout.columns[column].kind = ColumnLayout::kText;
      surprised = surprised || !parser.surprises().empty();
    }
    if (surprised) continue;
    NADIR_RETURN_IF_ERROR(RunTasks(table.columns.size(), [&](size_t i, size_t /*worker*/) {
      ParsedColumn& column = table.columns[i];
      if (!column.codes.empty()) MergeLevels(parts, parsers, i, column);
      CloseGaps(parts, column.codes);
      CloseGaps(parts, column.numbers);
      return absl::OkStatus();
    }));
    CloseGaps(parts, lines);
    table.dataset.lines = lines;
    table.dataset.rows = std::ssize(lines);
    for (const Part& part : parts) {
      if (table.first_empty_row == 0) table.first_empty_row = part.first_empty_row;
    }
    return table;
  }
}

}  // namespace nadir::io
