#include "client/io/csv_writer.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <system_error>
#include <vector>

#include "client/io/cells.h"
#include "client/io/parallel.h"
#include "core/types/status.h"

namespace nadir {
namespace {

bool IsPlainNumber(std::string_view text) {
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  return text.find_first_of("0123456789.") == 0 && text != "." &&
         std::from_chars(text.data(), end, value).ptr == end;
}

bool LooksLikeFormula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && text.find_first_of("=+-@\t\r\n") == first &&
         !IsPlainNumber(text);
}

// The Append functions put a comma after their cell, and EndLine takes the last one back.

void AppendText(std::string_view text, std::string& lines) {
  // Semicolons and tabs part cells for some spreadsheets, and so could start a formula. A level
  // such as NA would be read back as missing.
  const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos ||
                      text.starts_with(' ') || text.ends_with(' ') || io::IsMissingText(text);
  if (quoted) lines += '"';
  if (LooksLikeFormula(text)) lines += '\'';
  for (const char character : text) lines.append(character == '"' ? 2 : 1, character);
  lines += quoted ? "\"," : ",";
}

template <class Number>
void AppendNumber(Number value, std::string& lines) {
  std::array<char, 32> cell{};
  char* end = std::isnan(value) ? cell.data() : std::to_chars(cell.begin(), cell.end(), value).ptr;
  *end = ',';
  lines.append(cell.data(), end + 1 - cell.data());
}

// Readers skip a blank line, so a row of one empty cell is quoted.
void EndLine(size_t start, std::string& lines) {
  if (lines.size() <= start + 1) lines.replace(start, 1, "\"\",");
  lines.back() = '\n';
}

// A table's rows as lines. Each level of a text column is quoted once, however often it occurs.
class TableLines {
 public:
  explicit TableLines(const Dataset& table) : table_(table), cells_(table.columns.size()) {
    for (size_t j = 0; j < cells_.size(); ++j) {
      const auto* text = std::get_if<Text>(&table.columns[j].cells);
      if (text == nullptr) continue;
      AppendText("", cells_[j].emplace_back());
      for (const std::string& level : text->levels) AppendText(level, cells_[j].emplace_back());
    }
  }

  void Append(int64_t row, std::string& lines) const {
    const size_t start = lines.size();
    for (size_t j = 0; j < cells_.size(); ++j) {
      const auto& cells = table_.columns[j].cells;
      if (const auto* text = std::get_if<Text>(&cells)) {
        lines += cells_[j][text->codes[row] + 1];
      } else {
        std::visit([&](auto span) { AppendNumber(span[row], lines); }, std::get<Values>(cells));
      }
    }
    EndLine(start, lines);
  }

 private:
  const Dataset& table_;
  std::vector<std::vector<std::string>> cells_;  // Of a text column: the missing one, then levels.
};

}  // namespace

CsvWriter& CsvWriter::AddText(std::string_view text) {
  AppendText(text, row_);
  return *this;
}

template <class Number>
CsvWriter& CsvWriter::AddDigits(Number value) {
  AppendNumber(value, row_);
  return *this;
}

CsvWriter& CsvWriter::AddNumber(double value) { return AddDigits(value); }
CsvWriter& CsvWriter::AddNumber(float value) { return AddDigits(value); }
CsvWriter& CsvWriter::AddInteger(int64_t value) { return AddDigits(value); }

void CsvWriter::EndRow() {
  EndLine(0, row_);
  std::fwrite(row_.data(), 1, row_.size(), stream_);
  row_.clear();
}

absl::Status CsvWriter::Flush() {
  if (std::fflush(stream_) == 0 && std::ferror(stream_) == 0) return absl::OkStatus();
  return absl::UnavailableError("writing failed: " + std::generic_category().message(errno));
}

absl::Status WriteCsv(const Dataset& table, std::FILE* stream, bool has_header) {
  CsvWriter writer(stream);
  if (has_header) {
    for (const Column& column : table.columns) writer.AddText(column.name);
    writer.EndRow();
  }
  // The cores each turn a block of rows into text, and the blocks are then written in order.
  constexpr int64_t kBlockCells = 1 << 14;
  constexpr size_t kBlocksAtOnce = 16;
  const int64_t block_rows = kBlockCells / (std::ssize(table.columns) + 1) + 1;
  const TableLines lines(table);
  for (int64_t first = 0; first < table.rows && std::ferror(stream) == 0;) {
    std::vector<std::string> blocks(
        std::min<size_t>(kBlocksAtOnce, (table.rows - first - 1) / block_rows + 1));
    NADIR_RETURN_IF_ERROR(io::RunTasks(blocks.size(), [&](size_t k, size_t /*worker*/) {
      const int64_t begin = first + static_cast<int64_t>(k) * block_rows;
      std::string block;  // Neighbours in `blocks` share a cache line.
      for (int64_t row = begin; row < std::min(begin + block_rows, table.rows); ++row)
        lines.Append(row, block);
      blocks[k] = std::move(block);
      return absl::OkStatus();
    }));
    for (const std::string& block : blocks) std::fwrite(block.data(), 1, block.size(), stream);
    first += std::ssize(blocks) * block_rows;
  }
  return writer.Flush();
}

}  // namespace nadir
