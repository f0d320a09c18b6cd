#include "client/io/written_numbers.h"

#include <algorithm>
#include <cmath>

#include "client/io/cells.h"
#include "client/io/levels.h"
#include "client/io/readings.h"

namespace nadir::io {
namespace {

bool IsMissing(const std::string& level) {
  return std::isnan(ParseNumberOrMissing(level).value_or(0));
}

// Which levels of a column of numbers matter, by their codes.
struct Verdict {
  size_t column = 0;
  std::optional<int32_t> needs_point;
  std::optional<int32_t> needs_comma;
  std::optional<int32_t> ambiguity;   // Has two values.
  std::optional<int32_t> decorated;   // Has a unit or an accountant's minus.
  std::optional<int32_t> other_unit;  // Differs in its unit from the first.

  std::optional<int32_t> Misfit(char mark) const { return mark == ',' ? needs_point : needs_comma; }
};

// Empty if some level is no number under either mark.
std::optional<Verdict> Judge(size_t column, const std::vector<std::string>& levels) {
  Verdict verdict{.column = column};
  std::optional<std::string_view> unit;
  for (int32_t code = 0; code < std::ssize(levels); ++code) {
    if (IsMissing(levels[code])) continue;
    const Readings readings(levels[code]);
    if (!readings.IsNumber()) return std::nullopt;
    if (!unit) unit = readings.unit;
    const auto keep_first = [&](std::optional<int32_t>& first, bool holds) {
      if (holds && !first) first = code;
    };
    keep_first(verdict.needs_point, !readings.comma);
    keep_first(verdict.needs_comma, !readings.point);
    keep_first(verdict.ambiguity, readings.point != readings.comma);
    keep_first(verdict.decorated, readings.accountants_minus || !readings.unit.empty());
    keep_first(verdict.other_unit, readings.unit != *unit);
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
  std::vector<double> values(column.levels.size());
  std::transform(column.levels.begin(), column.levels.end(), values.begin(),
                 [&](const std::string& level) {
                   return Readings(level).With(mark).value_or(kMissingNumber);
                 });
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

// Why a column of numbers cannot be read as it stands: the level at fault, and the reason.
std::optional<std::pair<int32_t, std::string>> FindFault(const Verdict& verdict,
                                                         std::optional<char> mark) {
  if (const auto misfit = verdict.Misfit(mark.value_or('.'))) {
    return {
        {*misfit, "has another decimal mark than the rest of the file; use one mark throughout"}};
  }
  if (verdict.other_unit) {
    return {
        {*verdict.other_unit, "has another unit than the cells above it; use one unit throughout"}};
  }
  if (!mark && verdict.ambiguity) {
    return {{*verdict.ambiguity,
             "could have a decimal mark or a thousands separator, and no other number tells "
             "which; name the decimal mark with --decimal . or --decimal ,"}};
  }
  return std::nullopt;
}

}  // namespace

absl::Status ReadWrittenNumbers(const Source& source, TableLayout& layout, ParsedTable& table) {
  std::vector<Verdict> verdicts;
  std::vector<size_t> with_words;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (layout.columns[i].kind != ColumnLayout::kText || layout.columns[i].kept_as_text) continue;
    const auto verdict = Judge(i, table.columns[i].levels);
    if (!verdict) {
      with_words.push_back(i);
      continue;
    }
    verdicts.push_back(*verdict);
    if (!layout.decimal_mark && (verdict->needs_point || verdict->needs_comma)) {
      layout.decimal_mark = verdict->needs_point ? '.' : ',';
    }
  }
  const char mark = layout.decimal_mark.value_or('.');
  for (const size_t i : with_words) RespellMostlyNumbers(mark, table.columns[i]);
  std::vector<std::string> examples;
  for (const Verdict& verdict : verdicts) {
    ParsedColumn& column = table.columns[verdict.column];
    const std::string name = Quoted(layout.columns[verdict.column].name);
    if (const auto fault = FindFault(verdict, layout.decimal_mark)) {
      const auto row = std::find(column.codes.begin(), column.codes.end(), fault->first);
      return source.Error("{}, column {}: {} {} (or keep the column as text with --categorical)",
                          table.dataset.Place(row - column.codes.begin()), name,
                          Quoted(column.levels[fault->first]), fault->second);
    }
    if (verdict.decorated) {
      const std::string& level = column.levels[*verdict.decorated];
      examples.push_back(fmt::format("{} is {} in column {}", Quoted(level),
                                     Readings(level).With(mark).value_or(kMissingNumber), name));
    }
    NADIR_RETURN_IF_ERROR(ConvertToNumbers(mark, column, table.dataset));
    layout.columns[verdict.column].kind = ColumnLayout::kNumbers;
  }
  if (!examples.empty()) layout.notes.push_back("amounts are read as numbers: " + Listed(examples));
  return absl::OkStatus();
}

}  // namespace nadir::io
