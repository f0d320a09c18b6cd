// Training a perceptron under the driver, and checking the result.
//
// The gap is the norm of the objective's least subgradient over all training rows, in scaled units.
#pragma once

#include "core/api/verify.h"
#include "core/driver/monitor.h"
#include "core/network/objective.h"

namespace nadir::network {

struct Trained {
  Model model;  // Complete but for its scores.
  // The rows that were measured: all, unless the solve had to stop at once.
  Holdout rows;
  // Their mean losses in the targets' units, without the penalty.
  double training_loss = 0;
  std::optional<double> validation_loss;
};

// `examples` have passed FillSettings. If the monitor has an earlier model, `start` is its
// perceptron. `sink` is last called, for each measured row, with the outputs of the weights that
// are returned.
absl::StatusOr<Trained> Train(const Examples& examples, const Perceptron& start,
                              const Monitor& monitor, const OutputSink& sink = nullptr);

// Saves a checkpoint of weights that are not yet trained, with the caller's own `state`. Training
// goes on from it as it would from `start`.
void CheckpointStart(const Examples& examples, const Perceptron& start, SolverState state,
                     const Monitor& monitor);

// For a model that has passed CheckPerceptron and has the outputs that its targets need.
absl::StatusOr<Verification> VerifyTraining(const Model& model, const Dataset& dataset);

}  // namespace nadir::network
