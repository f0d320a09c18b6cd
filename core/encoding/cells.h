// Reading a column as numbers or as levels, whichever way it is stored.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/types/dataset.h"

namespace nadir {

// The finite number that all of `text` spells.
std::optional<double> ParseNumber(std::string_view text);

bool AllFinite(const Values& values);
bool IsMissing(const Column& column, int64_t row);

// The column as doubles, with NaN for text that is no number. A copy, if needed, goes to `owner`.
std::span<const double> AsNumbers(const Column& column, Dataset& owner);

// The column as levels. Numbers take their shortest spelling. A copy, if needed, goes to `owner`.
Text AsText(const Column& column, Dataset& owner);

// Below, an empty `weights` counts every row once, and a row of weight 0 is passed over.
inline double RowWeight(std::span<const double> weights, int64_t row) {
  return weights.empty() ? 1 : weights[row];
}

// The first row that holds text which is no number.
std::optional<int64_t> FirstNonNumber(const Column& column, std::span<const double> weights);

// The total weight of each level.
std::vector<double> LevelWeights(const Text& text, std::span<const double> weights);

// The codes of the levels with a positive total, sorted by level: as numbers when all are numbers.
std::vector<int32_t> SortedLevels(const Text& text, std::span<const double> totals);

// Finds a level by its spelling or, failing that, by its value, so that 1, +1 and 1.0 are one.
// `levels` must outlive it.
class LevelFinder {
 public:
  explicit LevelFinder(std::span<const std::string> levels);
  std::optional<int32_t> Find(std::string_view level) const;

 private:
  std::unordered_map<std::string_view, int32_t> by_spelling_;
  std::unordered_map<double, int32_t> by_value_;
};

}  // namespace nadir
