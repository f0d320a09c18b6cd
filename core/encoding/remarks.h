// What makes a column a doubtful feature. An empty `weights` counts every row.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/types/dataset.h"

namespace nadir {

// The counts of a text column, over the rows of positive weight.
struct TextCensus {
  TextCensus(const Text& text, std::span<const double> weights);

  // Meant as numbers, though some cells may be none, such as <0.5.
  bool MostlyNumbers() const;
  bool AllDistinct() const { return cells > 1 && levels == cells; }
  // Like names, of which a few repeat.
  bool MostlyDistinct() const { return levels >= 20 && 10 * levels >= 9 * cells; }
  // Like dates or repeated ids, which seldom deserve a coefficient each.
  bool ManyLevels() const { return levels > 100 || (levels >= 20 && 4 * levels >= cells); }

  int64_t cells = 0;  // That are not missing.
  int64_t levels = 0;
  int64_t number_cells = 0;
  int64_t number_levels = 0;
};

// Distinct whole numbers that nearly fill their range, or that have a name such as patient_id.
bool LooksLikeId(std::string_view name, std::span<const double> values,
                 std::span<const double> weights);

// Sentences with their remedies, for errors, notes and `nadir inspect` alike.
std::string StrayTextRemark(const Dataset& dataset, const Column& column, int64_t row);
std::string AllDistinctRemark(std::string_view name);
std::string IdRemark(std::string_view name);
std::string TooLargeRemark(std::string_view name);
std::string ManyLevelsRemark(std::string_view name, const TextCensus& census);

}  // namespace nadir
