#include "core/linear/family.h"

#include <algorithm>

#include "core/encoding/carried_fit.h"
#include "core/linear/fold_paths.h"
#include "core/linear/online.h"
#include "core/prediction/check_coefficients.h"
#include "core/prediction/linear_predictions.h"
#include "core/recovery/recovery.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"

namespace nadir {
namespace {

absl::StatusOr<std::optional<Point>> StartFrom(const Model* model, const Instance& instance) {
  if (model == nullptr) return std::optional<Point>();
  NADIR_ASSIGN_OR_RETURN(const Fit fit,
                         CarriedFit(*model, instance.encoding(), instance.form().outputs()));
  return std::optional(instance.FromFit(fit));
}

// What the same algorithm left in the checkpoint or the warm start.
SolverState StateToStartFrom(const Spec& spec, const SolveHooks& hooks, const Model* earlier,
                             const Instance& instance) {
  if (earlier != nullptr && hooks.resume == nullptr) return CarriedState(*earlier, instance);
  const Model* from = hooks.resume != nullptr ? hooks.resume : hooks.warm_start;
  if (from == nullptr || from->summary.algorithm != spec.solver.algorithm) return {};
  // Steps that were counted under another scaling are of no use.
  if (from != hooks.resume && from->state.contains(kStepCount)) return {};
  SolverState state = from->state;
  std::erase_if(state, [](const auto& entry) { return entry.first.starts_with("checkpoint."); });
  return state;
}

Dataset RespelledFor(const Model* earlier, const Dataset& dataset) {
  return earlier != nullptr ? Respelled(dataset, ColumnsNamedBy(*earlier)) : dataset;
}

}  // namespace

absl::Status LinearFamily::Validate(const Spec& asked, const Dataset& given,
                                    const Model* warm_start) const {
  const Model* earlier = ModelToContinue(asked, warm_start);
  const Spec spec = ContinuedSpec(asked, earlier);
  const Dataset dataset = RespelledFor(earlier, given);
  NADIR_ASSIGN_OR_RETURN(const Prepared prepared, Prepare(spec, dataset, earlier));
  NADIR_RETURN_IF_ERROR(StartFrom(warm_start, *prepared.instance).status());
  return functions_.validate(spec, dataset, prepared);
}

absl::StatusOr<Model> LinearFamily::Solve(const Spec& asked, const Dataset& given,
                                          const Monitor& monitor) const {
  const SolveHooks& hooks = monitor.hooks();
  const Model* earlier = ModelToContinue(asked, hooks.warm_start);
  const Spec spec = ContinuedSpec(asked, earlier);
  const Dataset dataset = RespelledFor(earlier, given);
  NADIR_ASSIGN_OR_RETURN(Prepared prepared, Prepare(spec, dataset, earlier));
  if (hooks.fold_task) {
    NADIR_ASSIGN_OR_RETURN(const Folds folds, AssignFolds(spec, dataset, prepared.observations));
    return SolveFoldTask(spec, folds, LinearFolds{spec, dataset, prepared, folds}, monitor);
  }
  NADIR_ASSIGN_OR_RETURN(std::optional<Point> start,
                         StartFrom(hooks.warm_start, *prepared.instance));

  if (hooks.resume != nullptr &&
      hooks.resume->encoding.features != prepared.instance->encoding().features)
    return Invalid("the checkpoint is not one of this problem and data");

  Model model{.spec = spec};
  model.state = StateToStartFrom(spec, hooks, earlier, *prepared.instance);
  Summary& summary = model.summary;
  summary.rows = prepared.instance->used_rows();
  summary.notes = prepared.observations.notes;
  for (std::string& note : prepared.instance->Notes()) summary.notes.push_back(std::move(note));
  if (earlier != nullptr) BeginBatch(*earlier, prepared, model);
  NADIR_RETURN_IF_ERROR(functions_.solve(dataset, prepared, std::move(start), monitor, model));

  model.encoding = prepared.instance->TakeEncoding();
  EndBatch(earlier, prepared, model);
  return model;
}

absl::Status LinearFamily::Check(const Model& model) const {
  NADIR_RETURN_IF_ERROR(CheckEncoding(model));
  const bool many = ResponseOf(model.spec) == ResponseKind::kManyClasses;
  return CheckCoefficients(model, many ? std::ssize(model.encoding.labels) : 1);
}

absl::StatusOr<Predictions> LinearFamily::Predict(const Model& model, const Dataset& dataset,
                                                  const PredictOptions& options) const {
  return LinearPredictions(model, dataset, options);
}

const FamilySolver& LinearModelSolver() {
  static const LinearFamily kSolver({ValidateLinearModel, SolveLinearModel, CertifyLinearModel});
  return kSolver;
}

const FamilySolver& RecoverySolver() {
  static const LinearFamily kSolver({ValidateRecovery, SolveRecovery, CertifyRecovery});
  return kSolver;
}

}  // namespace nadir
