#include "core/prediction/linear_predictions.h"

#include <algorithm>

#include "core/encoding/columns.h"
#include "core/prediction/path_point.h"
#include "core/prediction/score_sheet.h"
#include "core/prediction/test_scores.h"
#include "core/tuning/outcomes.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// A matrix with a column for each of the model's, which are all numbers and have their own names.
bool FitsInOrder(const Encoding& encoding, const Dataset& dataset) {
  return dataset.MatrixColumns() == encoding.features &&
         std::all_of(encoding.columns.begin(), encoding.columns.end(),
                     [](const ColumnEncoding& column) { return column.levels.empty(); });
}

absl::Status AddFeatures(ScoreSheet& sheet) {
  const Encoding& encoding = sheet.model().encoding;
  const Dataset& dataset = sheet.dataset();
  const bool genotypes = encoding.kind == InputKind::kGenotypes;
  if (genotypes != std::holds_alternative<GenotypeMatrix>(dataset.matrix)) {
    return Invalid("the model was {}fitted to PLINK genotypes, and needs an input of the same kind",
                   genotypes ? "" : "not ");
  }
  if (genotypes) return AddGenotypes(sheet);
  if (encoding.kind != InputKind::kTable) return AddMatrix(sheet);
  if (FitsInOrder(encoding, dataset)) {
    sheet.Note("the input has no column names, so its columns are taken as the features in order");
    return AddMatrix(sheet);
  }
  if (std::holds_alternative<SparseMatrix>(dataset.matrix)) {
    return Invalid("the model was fitted to a table, and needs one with the same columns, but {}",
                   DescribeColumns(dataset));
  }
  return AddTable(sheet);
}

Dataset PredictionTable(const Model& model, std::span<const double> scores, int64_t rows,
                        const PredictOptions& options) {
  const std::optional<double> threshold = options.threshold;
  Dataset table{.rows = rows};
  const std::span<const double> expected = table.Own(ExpectedValues(model.spec, scores, rows));
  const std::vector<std::string>& labels = model.encoding.labels;
  if (labels.empty()) {
    table.columns.push_back({"prediction", Values(expected)});
    return table;
  }
  std::vector<int32_t> classes = threshold ? FavouredClasses(expected.last(rows), rows, *threshold)
                                           : FavouredClasses(scores, rows);
  const Text predicted{table.Own(std::move(classes)), table.Own(labels)};
  table.columns.push_back({"prediction", predicted});
  if (options.decision) {
    const std::span<const double> kept = table.Own(std::vector(scores.begin(), scores.end()));
    for (int64_t k = 0; k * rows < std::ssize(kept); ++k) {
      table.columns.push_back({std::ssize(kept) == rows ? "score" : "score_" + labels[k],
                               Values(kept.subspan(k * rows, rows))});
    }
    return table;
  }
  for (size_t k = 0; k < labels.size(); ++k) {
    table.columns.push_back({"probability_" + labels[k], Values(expected.subspan(k * rows, rows))});
  }
  return table;
}

}  // namespace

absl::StatusOr<std::vector<double>> LinearScores(const Model& model, const Fit& fit,
                                                 const Dataset& dataset,
                                                 std::vector<std::string>& notes) {
  ScoreSheet sheet(model, fit, dataset, notes);
  NADIR_RETURN_IF_ERROR(AddFeatures(sheet));
  return std::move(sheet).Finish();
}

absl::Status AddLinearPredictions(const Model& model, const Dataset& dataset,
                                  std::span<const double> scores, const PredictOptions& options,
                                  Predictions& result) {
  if (const double threshold = options.threshold.value_or(0); threshold < 0 || threshold > 1)
    return Invalid("--threshold: is a probability, so it must be from 0 to 1, not {}", threshold);
  result.table = PredictionTable(model, scores, dataset.rows, options);
  return options.score ? AddTestScores(model, dataset, scores, result) : absl::OkStatus();
}

absl::StatusOr<Predictions> LinearPredictions(const Model& model, const Dataset& dataset,
                                              const PredictOptions& options) {
  Predictions result;
  NADIR_ASSIGN_OR_RETURN(const Fit fit, FitAt(model, options.lambda, result.notes));
  NADIR_ASSIGN_OR_RETURN(const std::vector<double> scores,
                         LinearScores(model, fit, dataset, result.notes));
  NADIR_RETURN_IF_ERROR(AddLinearPredictions(model, dataset, scores, options, result));
  return result;
}

}  // namespace nadir
