#include "client/io/written_numbers.h"

#include <algorithm>
#include <cmath>

#include "client/io/cells.h"
#include "client/io/levels.h"

namespace nadir::io {
namespace {

bool IsMissing(const std::string& level) {
  return std::isnan(ParseNumberOrMissing(level).value_or(0));
}

// What holds for all the levels of a column.
struct Verdict {
  size_t column = 0;
  bool fits_point = true;
  bool fits_comma = true;
  std::optional<int32_t> proof;      // A level that proves its mark.
  std::optional<int32_t> ambiguity;  // A level with two values.

  bool Fits(char mark) const { return mark == ',' ? fits_comma : fits_point; }
};

Verdict Judge(size_t column, const std::vector<std::string>& levels) {
  Verdict verdict{.column = column};
  for (int32_t code = 0; code < std::ssize(levels) && (verdict.fits_point || verdict.fits_comma);
       ++code) {
    if (IsMissing(levels[code])) continue;
    const Readings readings(levels[code]);
    verdict.fits_point = verdict.fits_point && readings.point;
    verdict.fits_comma = verdict.fits_comma && readings.comma;
    if (!verdict.proof && readings.proven_mark) verdict.proof = code;
    if (!verdict.ambiguity && readings.point != readings.comma) verdict.ambiguity = code;
  }
  return verdict;
}

absl::Status ConvertToNumbers(char mark, ParsedColumn& column, Dataset& dataset) {
  std::vector<double> values;
  values.reserve(column.levels.size());
  for (const std::string& level : column.levels) {
    values.push_back(Readings(level).With(mark).value_or(kMissingNumber));
  }
  NADIR_ASSIGN_OR_RETURN(column.numbers, AllocateIn<double>(dataset, column.codes.size()));
  std::transform(column.codes.begin(), column.codes.end(), column.numbers.begin(),
                 [&](int32_t code) { return code < 0 ? kMissingNumber : values[code]; });
  column = {.numbers = column.numbers};
  return absl::OkStatus();
}

// A stray cell among numbers, such as <0,5, is refused later by code that knows only plain
// numbers. So where most cells are numbers, they are spelt plainly.
void RespellMostlyNumbers(char mark, ParsedColumn& column) {
  const auto may_be_number = [](const std::string& level) {
    return level.back() >= '0' && level.back() <= '9' && (level[0] < 'A' || level[0] > 'z');
  };
  std::vector<double> values;
  values.reserve(column.levels.size());
  for (const std::string& level : column.levels) {
    values.push_back(may_be_number(level) ? Readings(level).With(mark).value_or(kMissingNumber)
                                          : kMissingNumber);
  }
  if (std::all_of(values.begin(), values.end(), [](double value) { return std::isnan(value); })) {
    return;
  }
  int64_t lead_of_numbers = 0;
  for (const int32_t code : column.codes) {
    if (code >= 0) lead_of_numbers += std::isnan(values[code]) ? -1 : 1;
  }
  if (lead_of_numbers <= 0) return;
  Levels levels;
  std::vector<int32_t> new_codes;
  for (size_t code = 0; code < values.size(); ++code) {
    const std::string& level = column.levels[code];
    const bool keep = std::isnan(values[code]) || ParseNumber(level) == values[code];
    new_codes.push_back(levels.CodeOf(keep ? level : fmt::format("{}", values[code])));
  }
  for (int32_t& code : column.codes) code = code < 0 ? code : new_codes[code];
  column.levels = std::move(levels).Take();
}

}  // namespace

absl::Status ReadWrittenNumbers(const Source& source, bool mark_is_given, TableLayout& layout,
                                ParsedTable& table) {
  std::vector<Verdict> verdicts;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (layout.columns[i].kind != ColumnLayout::kText || layout.columns[i].kept_as_text) continue;
    const Verdict& verdict = verdicts.emplace_back(Judge(i, table.columns[i].levels));
    if (!layout.decimal_mark && verdict.fits_point != verdict.fits_comma) {
      layout.decimal_mark = verdict.fits_point ? '.' : ',';
    }
  }
  const char mark = layout.decimal_mark.value_or('.');
  for (const Verdict& verdict : verdicts) {
    ParsedColumn& column = table.columns[verdict.column];
    const auto refuse = [&](int32_t code, std::string_view reason) {
      const auto row = std::find(column.codes.begin(), column.codes.end(), code);
      return source.Error("{}, column {}: {} {}", table.dataset.Place(row - column.codes.begin()),
                          Quoted(layout.columns[verdict.column].name), Quoted(column.levels[code]),
                          reason);
    };
    if (verdict.Fits(mark)) {
      if (!layout.decimal_mark && verdict.ambiguity) {
        return refuse(*verdict.ambiguity,
                      "could have a decimal mark or a thousands separator, and no other number "
                      "tells which; name the decimal mark with --decimal . or --decimal ,");
      }
      NADIR_RETURN_IF_ERROR(ConvertToNumbers(mark, column, table.dataset));
      layout.columns[verdict.column].kind = ColumnLayout::kNumbers;
    } else if ((verdict.fits_point || verdict.fits_comma) && verdict.proof && !mark_is_given) {
      return refuse(*verdict.proof,
                    fmt::format("has another decimal mark than the rest of the file; use one mark "
                                "throughout, or pass --decimal {} to keep this column as text",
                                mark));
    } else {
      RespellMostlyNumbers(mark, column);
    }
  }
  return absl::OkStatus();
}

}  // namespace nadir::io
