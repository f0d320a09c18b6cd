#include "core/network/response.h"

#include <absl/algorithm/container.h>

#include <cmath>
#include <set>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::network {
namespace {

constexpr size_t kFewValues = 20;
constexpr size_t kMostCodes = 10'000;

struct ResponseCensus {
  std::set<double> values;  // Counted no further than kMostCodes + 1.
  size_t rows = 0;
  bool are_whole = true;

  // Like the numbers of classes: 0 or 1 and all that follow, each several times over.
  bool AreCodes() const {
    const double first = *values.begin();
    return are_whole && (first == 0 || first == 1) && values.size() <= kMostCodes &&
           *values.rbegin() - first + 1 == static_cast<double>(values.size()) &&
           rows >= 4 * values.size();
  }
};

ResponseCensus CensusOf(std::span<const double> cells, std::span<const double> weights) {
  ResponseCensus census;
  for (int64_t row = 0; row < std::ssize(cells); ++row) {
    if (!std::isfinite(cells[row]) || !(RowWeight(weights, row) > 0)) continue;
    ++census.rows;
    census.are_whole &= cells[row] == std::floor(cells[row]);
    if (census.values.size() <= (census.are_whole ? kMostCodes : 2))
      census.values.insert(cells[row]);
  }
  return census;
}

}  // namespace

absl::Status ChooseLoss(const Dataset& dataset, Spec& spec, std::vector<std::string>& notes) {
  std::optional<std::string>& loss = spec.learning.loss;
  if (loss) return absl::OkStatus();
  const DataOptions& data = spec.data;
  const std::string name = data.target.value_or(dataset.response);
  Dataset scratch;
  const std::optional<Column> response = FindColumn(dataset, name, scratch);
  const std::optional<Column> weight_column =
      data.weights ? FindColumn(dataset, *data.weights, scratch) : std::nullopt;
  const auto weights =
      weight_column ? AsNumbers(*weight_column, scratch) : std::span<const double>();
  loss = "cross-entropy";
  if (!response || data.positive || !data.class_weight.empty() ||
      absl::c_linear_search(data.categorical, name) || FirstNonNumber(*response, weights)) {
    return absl::OkStatus();
  }

  const ResponseCensus census = CensusOf(AsNumbers(*response, scratch), weights);
  const size_t count = census.values.size();
  if (count == 2 && census.are_whole) return absl::OkStatus();
  if (count > 2 && census.are_whole && count <= kFewValues && census.rows >= 2 * count) {
    notes.push_back(fmt::format(
        "The response {} has {} whole values, which were taken as classes. If it is a quantity, "
        "give --loss squared.",
        Quoted(name), count));
    return absl::OkStatus();
  }
  if (count > kFewValues && census.AreCodes()) {
    return OptionError("loss",
                       fmt::format("the response {} holds every whole number from {} to {}; give "
                                   "cross-entropy if they are classes, or squared if quantities",
                                   Quoted(name), *census.values.begin(), *census.values.rbegin()));
  }
  loss = "squared";
  if (count > 2 && census.are_whole && census.rows >= 2 * count) {
    notes.push_back(fmt::format(
        "The whole numbers of the response {} were taken as quantities. If they are classes, give "
        "--loss cross-entropy.",
        Quoted(name)));
  }
  return absl::OkStatus();
}

}  // namespace nadir::network
