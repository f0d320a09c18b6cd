// The core's entry point: a spec and a dataset in, a certified model out.
#pragma once

#include <absl/status/statusor.h>

#include <functional>

#include "core/types/dataset.h"
#include "core/types/model.h"
#include "core/types/spec.h"

namespace nadir {

// The note on a model that its time limit stopped.
inline constexpr const char* kTimeLimitNote =
    "The time limit was reached. Raise --time-limit, or go on from this model with --warm-start.";

class FoldBoard;
struct FoldTask;

// How a solve meets its caller. Every member is optional. The functions must be quick; they may be
// called from any of the solve's threads, and `on_progress` from one at a time.
struct SolveHooks {
  // The solve starts from this model's main fit. The rest of its path may be left out.
  const Model* warm_start = nullptr;
  // Called at each stage and at each check of the certificate, so up to thousands of times a
  // second.
  std::function<void(const Progress&)> on_progress;
  // Polled many times a second. Once it is true the solve returns its best model as `cancelled`.
  std::function<bool()> cancelled;
  // Polled between iterations: the cores that the solve may use now. solver.threads caps it.
  std::function<int()> cores;
  // Polled between iterations. When it is true, `on_checkpoint` soon gets a model to resume from.
  // Both are called from one thread at a time.
  std::function<bool()> wants_checkpoint;
  std::function<void(Model)> on_checkpoint;
  // A checkpoint of this spec and dataset. The solve keeps its finished lambdas and folds, its
  // count of iterations and its clock.
  const Model* resume = nullptr;
  // Where a cross-validation offers its folds to others, and how one of those solves one.
  FoldBoard* fold_board = nullptr;
  const FoldTask* fold_task = nullptr;
};

// INVALID_ARGUMENT for every request that Solve would refuse. It reads the data once and solves
// nothing. `dataset` must have passed CheckStructure.
absl::Status Validate(const Spec& spec, const Dataset& dataset, const Model* warm_start = nullptr);

// Validates, then solves. An error means a bad request; a solve that stops early, or finds that no
// optimum exists, returns a model whose summary says so.
absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset, const SolveHooks& hooks = {});

// The sizes and indices of a model from outside agree with each other, so using it is safe.
absl::Status CheckModel(const Model& model);

}  // namespace nadir
