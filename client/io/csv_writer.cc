#include "client/io/csv_writer.h"

#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <system_error>

#include "client/io/cells.h"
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

}  // namespace

CsvWriter& CsvWriter::AddText(std::string_view text) {
  // Semicolons and tabs part cells for some spreadsheets, and so could start a formula. A level
  // such as NA would be read back as missing.
  const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos ||
                      text.starts_with(' ') || text.ends_with(' ') || io::IsMissingText(text);
  if (quoted) row_ += '"';
  if (LooksLikeFormula(text)) row_ += '\'';
  for (const char character : text) row_.append(character == '"' ? 2 : 1, character);
  row_ += quoted ? "\"," : ",";
  return *this;
}

template <class Number>
CsvWriter& CsvWriter::AddDigits(Number value) {
  if (!std::isnan(value)) {
    std::array<char, 32> digits{};
    row_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  }
  row_ += ',';
  return *this;
}

CsvWriter& CsvWriter::AddNumber(double value) { return AddDigits(value); }
CsvWriter& CsvWriter::AddNumber(float value) { return AddDigits(value); }
CsvWriter& CsvWriter::AddInteger(int64_t value) { return AddDigits(value); }

void CsvWriter::EndRow() {
  // Readers skip a blank line, so a row of one empty cell is quoted.
  if (row_.size() <= 1) row_ = "\"\",";
  row_.back() = '\n';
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
  for (int64_t row = 0; row < table.rows && std::ferror(stream) == 0; ++row) {
    for (const Column& column : table.columns) {
      if (const auto* text = std::get_if<Text>(&column.cells)) {
        const int32_t code = text->codes[row];
        writer.AddText(code < 0 ? std::string_view() : text->levels[code]);
      } else {
        std::visit([&](auto span) { writer.AddNumber(span[row]); }, std::get<Values>(column.cells));
      }
    }
    writer.EndRow();
  }
  return writer.Flush();
}

}  // namespace nadir
