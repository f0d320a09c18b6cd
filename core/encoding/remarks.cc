#include "core/encoding/remarks.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/encoding/cells.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

// id, patient_id, PatientID and userId, but not lipid or ACID.
bool HasIdName(std::string_view name) {
  if (name.size() < 2 || absl::AsciiStrToLower(std::string(name.substr(name.size() - 2))) != "id") {
    return false;
  }
  if (name.size() == 2) return true;
  const char before = name[name.size() - 3];
  return !absl::ascii_isalpha(before) ||
         (absl::ascii_islower(before) && name[name.size() - 2] == 'I');
}

}  // namespace

TextCensus::TextCensus(const Text& text, std::span<const double> weights) {
  std::vector<int64_t> counts(text.levels.size());
  for (int64_t row = 0; row < std::ssize(text.codes); ++row) {
    if (text.codes[row] >= 0 && RowWeight(weights, row) > 0) ++counts[text.codes[row]];
  }
  for (size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] == 0) continue;
    cells += counts[code];
    ++levels;
    if (!ParseNumber(text.levels[code])) continue;
    number_cells += counts[code];
    ++number_levels;
  }
}

bool TextCensus::MostlyNumbers() const {
  // Readings can be under a detection limit in most rows, and still be most of the levels.
  constexpr int64_t kManyLevels = 10;
  return 2 * number_cells > cells || (number_levels >= kManyLevels && 2 * number_levels > levels);
}

bool LooksLikeId(std::string_view name, std::span<const double> values,
                 std::span<const double> weights) {
  constexpr size_t kFewestRows = 8;
  constexpr double kWidestRange = 1.1;  // As a multiple of the number of rows.
  const bool named = HasIdName(name);
  const double range = kWidestRange * static_cast<double>(values.size());
  std::vector<double> seen;
  for (int64_t row = 0; row < std::ssize(values); ++row) {
    if (RowWeight(weights, row) <= 0) continue;
    const double value = values[row];
    if (value != std::floor(value)) return false;
    if (!seen.empty() && (value == seen.back() || (!named && std::abs(value - seen[0]) > range))) {
      return false;
    }
    seen.push_back(value);
  }
  std::sort(seen.begin(), seen.end());
  return seen.size() >= kFewestRows && (named || seen.back() - seen.front() <= range) &&
         std::adjacent_find(seen.begin(), seen.end()) == seen.end();
}

std::string StrayTextRemark(const Dataset& dataset, const Column& column, int64_t row) {
  const Text& text = std::get<Text>(column.cells);
  return fmt::format(
      "{}, column {}: {} is not a number, though most of the column is; correct or empty the cell, "
      "or use --categorical {} or --ignore {}",
      dataset.Place(row), Quoted(column.name), Quoted(text.levels[text.codes[row]]), column.name,
      column.name);
}

std::string AllDistinctRemark(std::string_view name) {
  return fmt::format(
      "column {} holds different text in every row, like an id, so it cannot be a feature; "
      "leave it out with --ignore {}",
      Quoted(name), name);
}

std::string ManyLevelsRemark(std::string_view name, const TextCensus& census) {
  return fmt::format(
      "column {} has {} levels in {} rows, each a feature of its own; if they are dates or ids, "
      "turn them into numbers or leave them out with --ignore {}",
      Quoted(name), census.levels, census.cells, name);
}

std::string TooLargeRemark(std::string_view name) {
  return fmt::format("column {} has values too large to square; divide it by a power of ten",
                     Quoted(name));
}

std::string IdRemark(std::string_view name) {
  return fmt::format("column {} looks like an id; if it is one, leave it out with --ignore {}",
                     Quoted(name), name);
}

}  // namespace nadir
