#include "core/encoding/table_features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/encoding/cells.h"
#include "core/encoding/finite_mean.h"
#include "core/encoding/known.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// The mean that stands in for an unknown level covers at most this many levels, so that a row with
// one stays sparse.
constexpr size_t kMostLevelsInMean = 100;
// With this many features for each column of the table, the matrix is sparse.
constexpr int64_t kSparseExpansion = 4;

// How one column turns into features.
struct ColumnPlan {
  int64_t first_feature = 0;
  int64_t features = 1;
  std::span<const double> numbers;  // Finite. Empty for text.
  std::span<const int32_t> codes;
  // For each code, the offset of its indicator: kUnknown, or -1 for a first level left out.
  std::vector<int32_t> offsets;
  std::vector<std::pair<int32_t, double>> stand_in;  // Offsets and values for an unknown level.

  static constexpr int32_t kUnknown = -2;

  // Calls emit(offset, value) for the row's non-zero features, by rising offset.
  template <class Emit>
  void ForEachFeature(int64_t row, Emit emit) const {
    if (!numbers.empty()) {
      if (numbers[row] != 0) emit(0, numbers[row]);
      return;
    }
    const int32_t offset = codes[row] < 0 ? kUnknown : offsets[codes[row]];
    if (offset >= 0) emit(offset, 1.0);
    if (offset != kUnknown) return;
    for (const auto& [level, share] : stand_in) emit(level, share);
  }
};

double ColumnMean(std::span<const double> values, std::span<const double> weights) {
  FiniteMean mean;
  for (size_t row = 0; row < values.size(); ++row) mean.Add(values[row], weights[row]);
  return mean.Value();
}

std::span<const double> Filled(std::span<const double> values, double filler, Dataset& owner) {
  if (AllFinite(values)) return values;
  std::vector<double> filled(values.size());
  std::replace_copy_if(
      values.begin(), values.end(), filled.begin(), [](double v) { return !std::isfinite(v); },
      filler);
  return owner.Own(std::move(filled));
}

// Each level's share of the weight, among the commonest levels.
std::vector<double> Shares(std::vector<double> totals) {
  if (totals.size() > kMostLevelsInMean) {
    std::vector<int32_t> order(totals.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rare = order.begin() + kMostLevelsInMean;
    std::nth_element(order.begin(), rare, order.end(), [&](int32_t a, int32_t b) {
      return std::pair(-totals[a], a) < std::pair(-totals[b], b);
    });
    std::for_each(rare, order.end(), [&](int32_t level) { totals[level] = 0; });
  }
  const double sum = std::reduce(totals.begin(), totals.end());
  for (double& total : totals) total /= sum;
  return totals;
}

// Learns the levels, or adds to those of `known`. Returns each code's level, or -1.
std::vector<int32_t> LearnLevels(const Text& text, std::span<const double> weights, bool drop_first,
                                 const ColumnEncoding* known, ColumnEncoding& encoding) {
  const std::vector<double> totals = LevelWeights(text, weights);
  if (known != nullptr) encoding = *known;
  const LevelFinder finder(known != nullptr ? known->levels : std::span<const std::string>());
  std::vector<int32_t> levels(totals.size(), -1);
  for (const int32_t code : SortedLevels(text, totals)) {
    const std::optional<int32_t> found = finder.Find(text.levels[code]);
    levels[code] = found.value_or(encoding.levels.size());
    if (found) continue;
    encoding.levels.push_back(text.levels[code]);
    encoding.means.push_back(known != nullptr ? 0 : totals[code]);
  }
  if (known != nullptr) return levels;
  encoding.means = Shares(std::move(encoding.means));
  // A lone level stays, as a constant column, and a fold that knows no level gets an empty column.
  encoding.drops_first_level = drop_first && encoding.levels.size() > 1;
  return levels;
}

ColumnPlan PlanText(const Text& text, std::vector<int32_t> levels, const ColumnEncoding& encoding) {
  const int32_t dropped = encoding.drops_first_level ? 1 : 0;
  for (int32_t& level : levels) level = level < 0 ? ColumnPlan::kUnknown : level - dropped;
  ColumnPlan plan{
      .features = encoding.FeatureCount(), .codes = text.codes, .offsets = std::move(levels)};
  for (int32_t level = dropped; level < std::ssize(encoding.levels); ++level) {
    const double share = encoding.means[level];
    if (share > 0) plan.stand_in.emplace_back(level - dropped, share);
  }
  return plan;
}

ColumnList BuildDense(std::span<const ColumnPlan> plans, std::span<const double> row_weights,
                      Dataset& owner) {
  const int64_t rows = std::ssize(row_weights);
  ColumnList list;
  for (const ColumnPlan& plan : plans) {
    if (!plan.numbers.empty()) {
      list.columns.push_back(plan.numbers.data());
      continue;
    }
    std::vector<double> block(plan.features * rows);
    for (int64_t row = 0; row < rows; ++row) {
      if (row_weights[row] <= 0) continue;
      plan.ForEachFeature(row, [&](int32_t k, double value) { block[k * rows + row] = value; });
    }
    const std::span<const double> owned = owner.Own(std::move(block));
    for (int64_t k = 0; k < plan.features; ++k) list.columns.push_back(&owned[k * rows]);
  }
  return list;
}

SparseMatrix BuildSparse(std::span<const ColumnPlan> plans, std::span<const double> row_weights,
                         int64_t features, Dataset& owner) {
  std::vector<int64_t> starts = {0};
  std::vector<int32_t> indices;
  std::vector<double> values;
  starts.reserve(row_weights.size() + 1);
  indices.reserve(row_weights.size() * plans.size());
  values.reserve(indices.capacity());
  for (int64_t row = 0; row < std::ssize(row_weights); ++row) {
    for (const ColumnPlan& plan : row_weights[row] > 0 ? plans : plans.first(0)) {
      plan.ForEachFeature(row, [&](int32_t offset, double value) {
        indices.push_back(static_cast<int32_t>(plan.first_feature + offset));
        values.push_back(value);
      });
    }
    starts.push_back(std::ssize(indices));
  }
  return {features, owner.Own(std::move(starts)), owner.Own(std::move(indices)),
          owner.Own(std::move(values))};
}

}  // namespace

absl::Status EncodeTable(const Spec& spec, const Observations& observations,
                         std::span<const double> weights, bool drop_first_levels,
                         EncodedData& encoded) {
  const std::vector<Column>& columns = observations.inputs.columns;
  const bool impute = spec.data.missing == "impute";
  Encoding& encoding = encoded.encoding;
  encoding.columns.reserve(columns.size());
  const KnownColumns known_columns(observations.known);
  Dataset owner;
  std::vector<ColumnPlan> plans(columns.size());
  for (int64_t k = 0; k < std::ssize(columns); ++k) {
    ColumnEncoding& learned = encoding.columns.emplace_back(ColumnEncoding{columns[k].name});
    const bool unpenalized =
        std::binary_search(observations.unpenalized.begin(), observations.unpenalized.end(), k);
    const ColumnEncoding* known = known_columns.Find(learned.name);
    ColumnPlan& plan = plans[k];
    if (const auto* text = std::get_if<Text>(&columns[k].cells)) {
      const bool drops = drop_first_levels || unpenalized;
      plan = PlanText(*text, LearnLevels(*text, weights, drops, known, learned), learned);
    } else {
      plan.numbers = AsNumbers(columns[k], owner);
      if (known != nullptr) learned.means = known->means;
      if (impute && learned.means.empty()) learned.means = {ColumnMean(plan.numbers, weights)};
      if (!observations.known_complete) {
        plan.numbers = Filled(plan.numbers, impute ? learned.means[0] : 0, owner);
      }
    }
    plan.first_feature = encoding.features;
    encoding.features += plan.features;
    for (int64_t j = plan.first_feature; unpenalized && j < encoding.features; ++j) {
      encoded.unpenalized.push_back(j);
    }
  }
  if (encoding.features > kMaxDimension) {
    return Invalid("the text columns make {} features, and the limit is {}; --ignore some",
                   encoding.features, kMaxDimension);
  }

  Features& features = encoded.features;
  if (encoding.features > kSparseExpansion * std::ssize(columns)) {
    features.matrix = BuildSparse(plans, observations.weights, encoding.features, owner);
  } else {
    features.matrix = BuildDense(plans, observations.weights, owner);
  }
  features.owners.insert(features.owners.end(), owner.owners.begin(), owner.owners.end());
  return absl::OkStatus();
}

}  // namespace nadir
