#include "core/assimilation/assimilate.h"

#include "core/assimilation/family.h"
#include "core/driver/path_recorder.h"
#include "core/types/assimilation.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace {

absl::Status CheckCustomModel(const Model& model) {
  NADIR_RETURN_IF_ERROR(CheckModel(model));
  if (model.spec.assimilation.model == assimilation::kCustom &&
      FindProblem(model.spec.problem)->family == Family::kAssimilation) {
    return absl::OkStatus();
  }
  return Invalid("Assimilate did not make this model; leave the dynamics out");
}

}  // namespace

absl::StatusOr<Model> Assimilate(const Dynamics& dynamics, Spec spec, const Dataset& observations,
                                 const SolveHooks& hooks) {
  spec.problem = "assimilate";
  spec.assimilation.model = assimilation::kCustom;
  NADIR_RETURN_IF_ERROR(CheckSpec(spec));
  NADIR_RETURN_IF_ERROR(CheckStructure(observations));
  const Monitor monitor(spec.solver, hooks);
  monitor.ClaimCores();
  NADIR_ASSIGN_OR_RETURN(Model model,
                         AssimilationSolver(&dynamics).Solve(spec, observations, monitor));
  AddUp(monitor, model);
  return model;
}

absl::StatusOr<Predictions> Predict(const Dynamics& dynamics, const Model& model,
                                    const Dataset& places, const PredictOptions& options) {
  NADIR_RETURN_IF_ERROR(CheckCustomModel(model));
  if (places.rows != 0) NADIR_RETURN_IF_ERROR(CheckStructure(places));
  if (options.steps.value_or(1) < 1) return Invalid("--steps: must be 1 or more");
  return AssimilationSolver(&dynamics).Predict(model, places, options);
}

absl::StatusOr<Verification> Verify(const Dynamics& dynamics, const Model& model,
                                    const Dataset& observations) {
  NADIR_RETURN_IF_ERROR(CheckCustomModel(model));
  NADIR_RETURN_IF_ERROR(CheckStructure(observations));
  return AssimilationSolver(&dynamics).Verify(model, observations);
}

}  // namespace nadir
