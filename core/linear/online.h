// Online learning: a model that a stochastic algorithm left carries on with a new batch of rows.
#pragma once

#include "core/linear/instance.h"

namespace nadir {

// `warm_start`, if a solve of `spec` carries on from it. Otherwise null.
const Model* ModelToContinue(const Spec& spec, const Model* warm_start);
// `model`, if its last batch was read in the terms of earlier ones. Otherwise null.
const Model* IfContinued(const Model& model);

// Fills in the lambda and the delta of `earlier`, which may be null, where `spec` has none.
Spec ContinuedSpec(Spec spec, const Model* earlier);

// The algorithm's state in `earlier`, for the variables of this batch.
SolverState CarriedState(const Model& earlier, const Instance& instance);

// Before the solve: weighs the batch in model.state, limits a new one to one pass unless
// model.spec says when to stop, and notes what the certificate is about.
void BeginBatch(const Model& earlier, const Prepared& prepared, Model& model);
// After any solve: adds to model.state what a next batch needs, if there can be one.
void EndBatch(const Model* earlier, const Prepared& prepared, Model& model);

}  // namespace nadir
