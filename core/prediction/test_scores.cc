#include "core/prediction/test_scores.h"

#include <algorithm>
#include <cmath>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/observations.h"
#include "core/prediction/confusion.h"
#include "core/tuning/measures.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

// The column that had this name in training, unless the name is a position that a feature holds.
std::optional<Column> FindBeside(const Model& model, const Dataset& dataset, std::string_view name,
                                 Dataset& owner) {
  if (NamedPosition(name) && (dataset.IsTable() || dataset.Find(name) == nullptr)) {
    const std::vector<ColumnEncoding>& features = model.encoding.columns;
    const auto same = [&](const ColumnEncoding& column) { return column.name == name; };
    if (model.encoding.kind != InputKind::kTable || std::ranges::any_of(features, same) ||
        dataset.MatrixColumns() == std::ssize(features)) {
      return std::nullopt;
    }
  }
  return FindColumn(dataset, name, owner);
}

absl::StatusOr<Column> FindResponse(const Model& model, const Dataset& dataset, Dataset& owner) {
  const std::string& name = model.encoding.response;
  const Column* marked = dataset.Find(dataset.response);
  if (marked && (!model.spec.data.target || NamedPosition(name))) return *marked;
  if (auto column = FindBeside(model, dataset, name, owner)) return *std::move(column);
  if (marked) return *marked;
  return Invalid("scoring needs the response {}, but {}; add that column, or give it with --y FILE",
                 Quoted(name), DescribeColumns(dataset));
}

// Each row's position among the labels.
absl::StatusOr<std::vector<double>> ReadClasses(const Dataset& dataset, const Column& column,
                                                std::span<const double> weights,
                                                std::span<const std::string> labels) {
  Dataset scratch;
  const Text text = AsText(column, scratch);
  const LevelFinder finder(labels);
  std::vector<int32_t> of_code;
  of_code.reserve(text.levels.size());
  for (const std::string& level : text.levels) of_code.push_back(finder.Find(level).value_or(-1));
  std::vector<double> classes(dataset.rows);
  for (int64_t row = 0; row < dataset.rows; ++row) {
    if (weights[row] <= 0) continue;
    classes[row] = of_code[text.codes[row]];
    if (classes[row] >= 0) continue;
    return Invalid(
        "{}, column {}: the label {} is not one of the model's, which are {}; correct the cell, or "
        "empty it to leave the row unscored",
        dataset.Place(row), Quoted(column.name), Quoted(text.levels[text.codes[row]]),
        Listed(labels));
  }
  return classes;
}

}  // namespace

absl::StatusOr<TestResponse> ReadTestResponse(const Model& model, const Dataset& dataset,
                                              std::span<const double> scores,
                                              std::vector<std::string>& notes) {
  Dataset scratch;
  NADIR_ASSIGN_OR_RETURN(const Column column, FindResponse(model, dataset, scratch));
  std::optional<Column> weight_column;
  if (const auto& name = model.spec.data.weights) {
    weight_column = FindBeside(model, dataset, *name, scratch);
    if (!weight_column) {
      notes.push_back(
          fmt::format("the scores are unweighted: there is no column {}", Quoted(*name)));
    }
  }
  std::vector<double> weights(dataset.rows);
  for (int64_t row = 0; row < dataset.rows; ++row) {
    const bool lacks_weight = weight_column && IsMissing(*weight_column, row);
    weights[row] = std::isnan(scores[row]) || IsMissing(column, row) || lacks_weight ? 0 : 1;
  }
  if (const int64_t left_out = std::count(weights.begin(), weights.end(), 0.0); left_out > 0) {
    notes.push_back(
        fmt::format("the scores leave out {} with a missing cell", Counted(left_out, "row")));
  }
  if (weight_column) {
    NADIR_ASSIGN_OR_RETURN(weights,
                           ReadNumbers(dataset, *weight_column, weights, NumberRole::kWeight));
  }
  if (*std::max_element(weights.begin(), weights.end()) == 0) {
    return Invalid("no row can be scored: each lacks {} or a feature, or has weight 0",
                   Quoted(column.name));
  }
  const std::vector<std::string>& labels = model.encoding.labels;
  const bool counts = ResponseOf(model.spec) == ResponseKind::kCount;
  const NumberRole role = counts ? NumberRole::kCount : NumberRole::kResponse;
  NADIR_ASSIGN_OR_RETURN(std::vector<double> response,
                         labels.empty() ? ReadNumbers(dataset, column, weights, role)
                                        : ReadClasses(dataset, column, weights, labels));
  return TestResponse{std::move(response), std::move(weights)};
}

absl::Status AddTestScores(const Model& model, const Dataset& dataset,
                           std::span<const double> scores, Predictions& result) {
  NADIR_ASSIGN_OR_RETURN(const TestResponse test,
                         ReadTestResponse(model, dataset, scores, result.notes));
  const auto& [response, weights] = test;
  const std::vector<std::string>& labels = model.encoding.labels;
  result.scores = UsualScores(model.spec, "test", scores, response, weights);
  if (labels.empty()) return absl::OkStatus();
  // The table's classes may follow a threshold.
  const double accuracy =
      AddConfusion("test", std::ssize(labels), std::get<Text>(result.table.columns[0].cells).codes,
                   response, weights, result.annex);
  for (Score& score : result.scores) {
    if (score.measure == "accuracy") score.value = accuracy;
  }
  return absl::OkStatus();
}

}  // namespace nadir
