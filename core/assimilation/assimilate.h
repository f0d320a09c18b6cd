// 4D-Var with a model of your own, in this process. The calls are those of core/api, with the
// model beside them. The spec's problem and assimilation.model are set for you.
#pragma once

#include "core/api/predict.h"
#include "core/api/solve.h"
#include "core/api/verify.h"
#include "core/assimilation/dynamics.h"

namespace nadir {

// `observations` has the columns step, index, value and perhaps sigma, and the array "background"
// in its annex. A model that fails CheckDynamics at the background is refused.
absl::StatusOr<Model> Assimilate(const Dynamics& dynamics, Spec spec, const Dataset& observations,
                                 const SolveHooks& hooks = {});

absl::StatusOr<Predictions> Predict(const Dynamics& dynamics, const Model& model,
                                    const Dataset& places, const PredictOptions& options = {});

absl::StatusOr<Verification> Verify(const Dynamics& dynamics, const Model& model,
                                    const Dataset& observations);

}  // namespace nadir
