#include "core/api/predict.h"

#include <absl/algorithm/container.h>

#include <cmath>

#include "core/api/family.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

bool ReachedAnOptimum(SolveStatus status) {
  return status == SolveStatus::kOptimal || status == SolveStatus::kStationary ||
         status == SolveStatus::kFinished;
}

absl::Status CheckUse(const Model& model, std::string_view use) {
  std::vector<std::string_view> able;
  for (const ProblemInfo& problem : Problems()) {
    if (absl::c_linear_search(problem.uses, use)) able.push_back(problem.name);
  }
  if (absl::c_linear_search(able, model.spec.problem)) return absl::OkStatus();
  if (use != "predict" && use != "transform") {
    return Invalid("--{}: does not go with a model of {}; it is for {}", use, model.spec.problem,
                   Listed(able));
  }
  return Invalid("a model of {} does not {}; `nadir export` writes its arrays", model.spec.problem,
                 use);
}

absl::Status CheckOptions(const Model& model, const Dataset& dataset,
                          const PredictOptions& options) {
  const std::pair<std::string_view, bool> uses[] = {
      {"predict", !options.transform},        {"transform", options.transform},
      {"lambda", options.lambda.has_value()}, {"score", options.score},
      {"top", options.top.has_value()},       {"threshold", options.threshold.has_value()},
      {"steps", options.steps.has_value()},   {"gamma", options.gamma.has_value()},
      {"decision", options.decision}};
  for (const auto& [use, is_asked] : uses) {
    if (is_asked) NADIR_RETURN_IF_ERROR(CheckUse(model, use));
  }
  if (!std::isfinite(options.threshold.value_or(0))) return Invalid("--threshold: must be finite");
  if (options.top.value_or(1) < 1) return Invalid("--top: must be 1 or more");
  if (options.steps.value_or(1) < 1) return Invalid("--steps: must be 1 or more");
  if (dataset.rows > 0 || options.top || options.steps) return absl::OkStatus();
  return Invalid("there is nothing to predict; give {}", CheckUse(model, "steps").ok() ? "--steps N"
                                                         : CheckUse(model, "top").ok()
                                                             ? "an INPUT, or --top N"
                                                             : "an INPUT");
}

}  // namespace

absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                    const PredictOptions& options) {
  NADIR_RETURN_IF_ERROR(CheckModel(model));
  NADIR_RETURN_IF_ERROR(CheckOptions(model, dataset, options));
  NADIR_ASSIGN_OR_RETURN(
      Predictions result,
      SolverFor(model.spec).Predict(model, Respelled(dataset, ColumnsNamedBy(model)), options));
  if (!ReachedAnOptimum(model.summary.status)) {
    result.notes.insert(result.notes.begin(),
                        fmt::format("the model is no optimum: its solve ended as '{}'",
                                    Name(model.summary.status)));
  }
  return result;
}

}  // namespace nadir
