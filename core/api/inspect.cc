#include "core/api/inspect.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/encoding/cells.h"
#include "core/encoding/missing.h"
#include "core/encoding/remarks.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

std::string ConstantRemark(std::string_view name) {
  return fmt::format("column {} is constant, so it explains nothing; leave it out with --ignore {}",
                     Quoted(name), name);
}

void ProfileText(const Dataset& dataset, const Column& column, bool may_be_feature,
                 ColumnProfile& profile) {
  const Text& text = std::get<Text>(column.cells);
  const TextCensus census(text, {});
  profile.is_text = true;
  profile.missing = dataset.rows - census.cells;
  for (const int32_t code : SortedLevels(text, LevelWeights(text, {}))) {
    profile.levels.push_back(text.levels[code]);
  }
  if (!may_be_feature) return;
  const std::optional<int64_t> stray = FirstNonNumber(column, {});
  if (stray && census.MostlyNumbers()) {
    profile.remark = StrayTextRemark(dataset, column, *stray);
  } else if (census.AllDistinct()) {
    profile.remark = AllDistinctRemark(column.name);
  } else if (census.MostlyDistinct()) {
    profile.remark = IdRemark(column.name);
  } else if (census.ManyLevels()) {
    profile.remark = ManyLevelsRemark(column.name, census);
  } else if (census.levels == 1 && census.cells > 1) {
    profile.remark = ConstantRemark(column.name);
  }
}

void ProfileNumbers(const Dataset& dataset, const Column& column, bool may_be_feature,
                    ColumnProfile& profile) {
  Dataset scratch;
  const std::span<const double> values = AsNumbers(column, scratch);
  profile.missing =
      std::count_if(values.begin(), values.end(), [](double value) { return std::isnan(value); });
  const int64_t cells = dataset.rows - profile.missing;
  if (cells == 0) return;
  profile.minimum = std::numeric_limits<double>::infinity();
  profile.maximum = -profile.minimum;
  long double sum = 0;  // Its range is wide enough never to overflow.
  for (const double value : values) {
    if (std::isnan(value)) continue;
    profile.minimum = std::min(profile.minimum, value);
    profile.maximum = std::max(profile.maximum, value);
    sum += value;
  }
  profile.mean = static_cast<double>(sum / cells);
  const auto infinite =
      std::find_if(values.begin(), values.end(), [](double value) { return std::isinf(value); });
  if (infinite != values.end()) {
    profile.remark =
        std::string(InfiniteCell(dataset, infinite - values.begin(), column.name).message());
  } else if (may_be_feature && profile.minimum == profile.maximum && cells > 1) {
    profile.remark = ConstantRemark(column.name);
  } else if (may_be_feature && LooksLikeId(column.name, values, {})) {
    profile.remark = IdRemark(column.name);
  }
}

}  // namespace

std::vector<ColumnProfile> Inspect(const Dataset& dataset) {
  std::vector<ColumnProfile> profiles;
  profiles.reserve(dataset.columns.size());
  for (const Column& column : dataset.columns) {
    ColumnProfile& profile = profiles.emplace_back(ColumnProfile{column.name});
    const bool may_be_feature = dataset.IsTable() && column.name != dataset.response;
    if (std::holds_alternative<Text>(column.cells)) {
      ProfileText(dataset, column, may_be_feature, profile);
    } else {
      ProfileNumbers(dataset, column, may_be_feature, profile);
    }
    if (may_be_feature && profile.missing == dataset.rows) {
      profile.remark =
          fmt::format("column {} is missing in every row; leave it out with --ignore {}",
                      Quoted(column.name), column.name);
    }
  }
  return profiles;
}

}  // namespace nadir
