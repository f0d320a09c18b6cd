#include "core/api/solve.h"

#include "core/api/family.h"
#include "core/driver/path_recorder.h"
#include "core/linalg/parallel.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"

namespace nadir {

absl::Status Validate(const Spec& spec, const Dataset& dataset, const Model* warm_start) {
  NADIR_RETURN_IF_ERROR(CheckSpec(spec));
  // One thread, so that a server that validates takes no core from its workers.
  SetThreads(1);
  return SolverFor(spec).Validate(spec, Respelled(dataset, ColumnsNamedBy(spec)), warm_start);
}

absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset, const SolveHooks& hooks) {
  NADIR_RETURN_IF_ERROR(CheckSpec(spec));
  const Monitor monitor(spec.solver, hooks);
  monitor.ClaimCores();
  monitor.Report({.stage = "preparing"});
  NADIR_ASSIGN_OR_RETURN(
      Model model, SolverFor(spec).Solve(spec, Respelled(dataset, ColumnsNamedBy(spec)), monitor));
  if (hooks.fold_task == nullptr) AddUp(monitor, model);
  return model;
}

}  // namespace nadir
