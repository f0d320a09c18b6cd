// Going on from an earlier model: as a starting point, or with a new batch of rows.
#pragma once

#include "core/svm/fits.h"

namespace nadir::svm {

// The start of each two-class model. Refuses a model of another problem or shape.
absl::StatusOr<std::vector<Point>> WarmStarts(const Model& model, const Spec& spec,
                                              const Training& training);

// The states of the two-class models within a model's one.
void PackStates(std::span<const SolverState> states, SolverState& packed);
std::vector<SolverState> UnpackStates(const SolverState& packed, Index duels);

// Whether a stochastic algorithm solves one linear problem, so that more batches may follow.
bool LearnsOnline(const Spec& spec, const Duels& duels);

// The warm start, if the spec carries its learning on. Otherwise null.
const Model* ModelToContinue(const Spec& spec, const Model* warm_start);
// The model itself, if it came from several batches. Otherwise null.
const Model* IfContinued(const Model& model);

// Counts the training's rows as a batch of `model`, after those of `earlier`, which may be null.
// Returns the state that each algorithm goes on from.
std::vector<SolverState> BeginBatch(const Model* earlier, const Training& training, Model& model);

// Multiplies the weights so that this batch stands for all the rows that the model has seen.
void WeighBatch(const Model& model, Training& training);

}  // namespace nadir::svm
