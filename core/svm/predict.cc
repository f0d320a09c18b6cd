// An SVM's classes and scores for new rows.
#include <algorithm>

#include "core/prediction/path_point.h"
#include "core/prediction/row_reader.h"
#include "core/prediction/test_scores.h"
#include "core/svm/decision.h"
#include "core/svm/family.h"
#include "core/svm/support.h"
#include "core/tuning/outcomes.h"
#include "core/types/status.h"

namespace nadir {
namespace svm {
namespace {

absl::StatusOr<std::vector<double>> ClassScores(const Model& model, const Fit& fit, Index count,
                                                RowReader& reader) {
  const Duels duels(model);
  if (!HasKernel(model.spec)) {
    Tally tally(duels, count);
    NADIR_RETURN_IF_ERROR(
        reader.ReadScores(fit, [&](Index d, std::span<const double> z) { tally.Add(d, z); }));
    return std::move(tally).Finish();
  }
  const Support support = LoadSupport(model);
  if (!std::ranges::includes(support.rows, SupportOf({&fit, 1}))) {
    return Invalid("the model keeps only the support vectors of its chosen fit; solve again at {}",
                   PlaceOnPath(fit));
  }
  NADIR_ASSIGN_OR_RETURN(Features rows, reader.AsFeatures(IsSparse(support.vectors)));
  return KernelDecisions(model.spec, duels, fit, support,
                         Scaled(std::move(rows), Scaling::Of(model)));
}

}  // namespace
}  // namespace svm

absl::StatusOr<Predictions> SvmFamily::Predict(const Model& model, const Dataset& dataset,
                                               const PredictOptions& options) const {
  const std::vector<std::string>& labels = model.encoding.labels;
  if (options.threshold && labels.size() > 2)
    return Invalid("--threshold: needs two classes, and the model has {}", labels.size());
  Predictions result;
  NADIR_ASSIGN_OR_RETURN(const Fit fit, FitAt(model, options.lambda, result.notes, options.gamma));
  RowReader reader(model, dataset, result.notes);
  NADIR_ASSIGN_OR_RETURN(std::vector<double> decisions,
                         svm::ClassScores(model, fit, dataset.rows, reader));
  NADIR_RETURN_IF_ERROR(reader.MarkDropped(decisions));

  const int64_t rows = dataset.rows;
  Dataset& table = result.table = {.rows = rows};
  const std::span<const double> scores = table.Own(std::move(decisions));
  std::vector<int32_t> classes = FavouredClasses(scores, rows, options.threshold.value_or(0));
  table.columns.push_back({"prediction", Text{table.Own(std::move(classes)), table.Own(labels)}});
  const char* prefix = Duels(model).is_pairwise() ? "votes_" : "score_";
  for (int64_t k = 0; k * rows < std::ssize(scores); ++k) {
    table.columns.push_back({labels.size() == 2 ? "score" : prefix + labels[k],
                             Values(scores.subspan(k * rows, rows))});
  }
  if (options.score) NADIR_RETURN_IF_ERROR(AddTestScores(model, dataset, scores, result));
  return result;
}

}  // namespace nadir
