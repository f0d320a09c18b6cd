#include "core/encoding/labels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/encoding/cells.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr int64_t kMaxClasses = 10'000;

bool WantsBalance(const Spec& spec) {
  return spec.data.class_weight == std::vector<std::string>{"balanced"};
}

absl::Status UnknownLabel(std::string_view option, std::string_view label,
                          std::span<const std::string> labels) {
  const std::vector<std::string_view> names(labels.begin(), labels.end());
  return OptionError(option, fmt::format("there is no label {}{}; the labels are {}", Quoted(label),
                                         Suggestion(label, names), Listed(names)));
}

// Too many values for classes: fractions that seldom repeat, or a new value in most rows.
bool LooksContinuous(std::span<const std::string> labels, int64_t rows) {
  constexpr int64_t kManyClasses = 20;
  const bool fractions = std::any_of(labels.begin(), labels.end(), [](const std::string& label) {
    const double value = ParseNumber(label).value_or(0);
    return value != std::floor(value);
  });
  const bool many = std::ssize(labels) > kManyClasses;
  const bool seldom_repeat = 2 * std::ssize(labels) > rows;
  return labels.size() > 2 && (fractions ? many || seldom_repeat : many && seldom_repeat);
}

// "no (12 rows), yes (3 rows)"
std::string ListCounts(std::span<const std::string> labels, std::span<const int64_t> counts) {
  std::vector<std::string> items;
  for (size_t k = 0; k < labels.size(); ++k) {
    items.push_back(fmt::format("{} ({})", labels[k], Counted(counts[k], "row")));
  }
  return Listed(items);
}

absl::Status CheckClasses(const Spec& spec, const Observations& observations,
                          std::span<const int64_t> counts) {
  const std::vector<std::string>& labels = observations.labels;
  const std::string& name = observations.response_name;
  const int64_t rows = std::accumulate(counts.begin(), counts.end(), int64_t{0});
  if (labels.size() < 2) {
    return Invalid("the response {} has only one class, {}; {} needs rows of two classes",
                   Quoted(name), ListCounts(labels, counts), spec.problem);
  }
  const auto& categorical = spec.data.categorical;
  if (std::count(categorical.begin(), categorical.end(), name) == 0 &&
      LooksContinuous(labels, rows)) {
    return Invalid(
        "the response {} has {} different values in {} rows, so it looks continuous rather than "
        "like classes; use a regression such as least-squares, or insist with --categorical {}",
        Quoted(name), labels.size(), rows, name);
  }
  if (labels.size() > 2 && ResponseOf(spec) == ResponseKind::kTwoClasses) {
    return Invalid("the response {} has {} classes: {}; {} takes two, and multinomial takes more",
                   Quoted(name), labels.size(), ListCounts(labels, counts), spec.problem);
  }
  if (std::ssize(labels) > kMaxClasses) {
    return Invalid("the response {} has {} classes, and the limit is {}; merge the rare ones",
                   Quoted(name), labels.size(), kMaxClasses);
  }
  return absl::OkStatus();
}

void ScaleByClass(const Text& response, std::span<const double> factors,
                  std::span<double> weights) {
  for (size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] > 0) weights[row] *= factors[response.codes[row]];
  }
}

// Sets `labels`, and returns the position among them of each of the response's `codes`.
absl::StatusOr<std::vector<int32_t>> NewLabels(const Spec& spec, const Text& response,
                                               std::vector<int32_t> codes,
                                               std::vector<std::string>& labels) {
  for (const int32_t code : codes) labels.push_back(response.levels[code]);
  if (spec.data.positive && labels.size() == 2) {
    const std::optional<int32_t> positive = LevelFinder(labels).Find(*spec.data.positive);
    if (!positive) return UnknownLabel("positive", *spec.data.positive, labels);
    std::swap(labels[*positive], labels[1]);
    std::swap(codes[*positive], codes[1]);
  }
  std::vector<int32_t> position(response.levels.size());
  for (int32_t k = 0; k < std::ssize(codes); ++k) position[codes[k]] = k;
  return position;
}

// The same, where the labels are those of a model.
absl::StatusOr<std::vector<int32_t>> KnownLabels(const Spec& spec, const Text& response,
                                                 std::span<const int32_t> codes,
                                                 std::span<const std::string> labels) {
  const LevelFinder finder(labels);
  if (spec.data.positive && finder.Find(*spec.data.positive) != 1) {
    return OptionError("positive", fmt::format("the model's positive class is {}; leave this out",
                                               Quoted(labels[1])));
  }
  std::vector<int32_t> position(response.levels.size());
  for (const int32_t code : codes) {
    const std::optional<int32_t> found = finder.Find(response.levels[code]);
    if (!found) {
      return Invalid(
          "warm_start: that model has no class {}, only {}; start again from a batch with every "
          "class",
          Quoted(response.levels[code]), Listed(std::vector(labels.begin(), labels.end())));
    }
    position[code] = *found;
  }
  return position;
}

}  // namespace

absl::Status ApplyClassWeights(const Spec& spec, const Text& response, Observations& observations) {
  if (spec.data.class_weight.empty() || WantsBalance(spec)) return absl::OkStatus();
  const LevelFinder finder(response.levels);
  std::vector<double> factors(response.levels.size(), 1);
  std::vector<bool> given(factors.size());
  for (const std::string_view item : spec.data.class_weight) {
    const size_t equals = item.rfind('=');
    const double factor =
        equals == std::string_view::npos ? -1 : ParseNumber(item.substr(equals + 1)).value_or(-1);
    if (factor < 0) {
      return OptionError("class_weight",
                         fmt::format("takes LABEL=W with a weight W of 0 or more, or 'balanced' "
                                     "alone, not {}",
                                     Quoted(item)));
    }
    const std::string_view label = item.substr(0, equals);
    const std::optional<int32_t> code = finder.Find(label);
    if (!code && observations.known != nullptr &&
        LevelFinder(observations.known->labels).Find(label)) {
      continue;
    }
    if (!code) return UnknownLabel("class_weight", label, response.levels);
    if (given[*code]) {
      return OptionError("class_weight", fmt::format("{} is given twice", Quoted(label)));
    }
    given[*code] = true;
    factors[*code] = factor;
  }
  ScaleByClass(response, factors, observations.weights);
  return absl::OkStatus();
}

absl::Status AssignLabels(const Spec& spec, const Text& response, Observations& observations) {
  std::vector<double>& weights = observations.weights;
  std::vector<std::string>& labels = observations.labels;
  const std::vector<double> totals = LevelWeights(response, weights);
  const std::vector<int32_t> codes = SortedLevels(response, totals);
  const bool is_known = observations.known != nullptr;
  if (is_known) labels = observations.known->labels;
  NADIR_ASSIGN_OR_RETURN(const std::vector<int32_t> position,
                         is_known ? KnownLabels(spec, response, codes, labels)
                                  : NewLabels(spec, response, codes, labels));
  std::vector<int64_t> counts(labels.size());
  observations.response.assign(weights.size(), 0);
  for (size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] <= 0) continue;
    observations.response[row] = position[response.codes[row]];
    ++counts[position[response.codes[row]]];
  }
  if (!is_known) NADIR_RETURN_IF_ERROR(CheckClasses(spec, observations, counts));

  if (WantsBalance(spec)) {
    const double share =
        std::reduce(totals.begin(), totals.end()) / static_cast<double>(codes.size());
    std::vector<double> factors(totals.size());
    for (const int32_t code : codes) factors[code] = share / totals[code];
    ScaleByClass(response, factors, weights);
  }
  return absl::OkStatus();
}

}  // namespace nadir
