#include "core/encoding/cells.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "core/linalg/parallel.h"

namespace nadir {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

std::vector<double> LevelValues(const Text& text) {
  std::vector<double> values;
  values.reserve(text.levels.size());
  for (const std::string& level : text.levels) {
    values.push_back(ParseNumber(level).value_or(kMissing));
  }
  return values;
}

template <class T>
Text NumbersAsText(std::span<const T> values, Dataset& owner) {
  std::unordered_map<T, int32_t> code_of;
  std::vector<int32_t> codes(values.size(), -1);
  std::vector<std::string> levels;
  for (size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) continue;
    const T value = values[row] + T{0};  // Turns -0 into 0.
    const auto [entry, is_new] = code_of.try_emplace(value, static_cast<int32_t>(levels.size()));
    if (is_new) levels.push_back(fmt::format("{}", value));
    codes[row] = entry->second;
  }
  return {owner.Own(std::move(codes)), owner.Own(std::move(levels))};
}

template <class T>
bool SpanIsFinite(std::span<const T> values) {
  const T* data = values.data();
  std::atomic<bool> is_finite = true;
  ForEachRange(std::ssize(values), static_cast<double>(values.size()) / 8, [&](Range range) {
    int bad = 0;
    for (int64_t k = range.begin; k < range.end; ++k) {
      bad |= std::abs(data[k]) <= std::numeric_limits<T>::max() ? 0 : 1;
    }
    if (bad != 0) is_finite = false;
  });
  return is_finite;
}

}  // namespace

std::optional<double> ParseNumber(std::string_view text) {
  double value = 0;
  if (absl::SimpleAtod({text.data(), text.size()}, &value) && std::isfinite(value)) return value;
  return std::nullopt;
}

bool AllFinite(const Values& values) {
  return std::visit([](auto span) { return SpanIsFinite(span); }, values);
}

bool IsMissing(const Column& column, int64_t row) {
  const auto* text = std::get_if<Text>(&column.cells);
  return text ? text->codes[row] < 0 : std::isnan(At(std::get<Values>(column.cells), row));
}

std::span<const double> AsNumbers(const Column& column, Dataset& owner) {
  if (const auto* values = std::get_if<Values>(&column.cells)) {
    if (const auto* doubles = std::get_if<std::span<const double>>(values)) return *doubles;
    const auto floats = std::get<std::span<const float>>(*values);
    return owner.Own(std::vector<double>(floats.begin(), floats.end()));
  }
  const Text& text = std::get<Text>(column.cells);
  const std::vector<double> level_values = LevelValues(text);
  std::vector<double> numbers(text.codes.size());
  std::transform(text.codes.begin(), text.codes.end(), numbers.begin(),
                 [&](int32_t code) { return code < 0 ? kMissing : level_values[code]; });
  return owner.Own(std::move(numbers));
}

Text AsText(const Column& column, Dataset& owner) {
  if (const auto* text = std::get_if<Text>(&column.cells)) return *text;
  return std::visit([&](auto values) { return NumbersAsText(values, owner); },
                    std::get<Values>(column.cells));
}

std::optional<int64_t> FirstNonNumber(const Column& column, std::span<const double> weights) {
  const auto* text = std::get_if<Text>(&column.cells);
  if (text == nullptr) return std::nullopt;
  const std::vector<double> level_values = LevelValues(*text);
  for (int64_t row = 0; row < std::ssize(text->codes); ++row) {
    const int32_t code = text->codes[row];
    if (code >= 0 && RowWeight(weights, row) > 0 && std::isnan(level_values[code])) return row;
  }
  return std::nullopt;
}

std::vector<double> LevelWeights(const Text& text, std::span<const double> weights) {
  std::vector<double> totals(text.levels.size());
  for (int64_t row = 0; row < std::ssize(text.codes); ++row) {
    if (text.codes[row] >= 0) totals[text.codes[row]] += RowWeight(weights, row);
  }
  return totals;
}

std::vector<int32_t> SortedLevels(const Text& text, std::span<const double> totals) {
  const std::vector<double> values = LevelValues(text);
  std::vector<int32_t> codes;
  bool all_numbers = true;
  for (int32_t code = 0; code < std::ssize(totals); ++code) {
    if (totals[code] <= 0) continue;
    codes.push_back(code);
    all_numbers = all_numbers && !std::isnan(values[code]);
  }
  std::sort(codes.begin(), codes.end(), [&](int32_t a, int32_t b) {
    if (all_numbers && values[a] != values[b]) return values[a] < values[b];
    return text.levels[a] < text.levels[b];
  });
  return codes;
}

LevelFinder::LevelFinder(std::span<const std::string> levels) {
  for (int32_t code = 0; code < std::ssize(levels); ++code) {
    by_spelling_.emplace(levels[code], code);
    // Above 2^53, different codes round to one double.
    const std::optional<double> value = ParseNumber(levels[code]);
    if (value && std::abs(*value) < 0x1p53) by_value_.emplace(*value, code);
  }
}

std::optional<int32_t> LevelFinder::Find(std::string_view level) const {
  if (const auto found = by_spelling_.find(level); found != by_spelling_.end()) {
    return found->second;
  }
  const auto found = by_value_.find(ParseNumber(level).value_or(kMissing));
  return found == by_value_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace nadir
