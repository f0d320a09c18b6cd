// Cross-validating a model's path, for any family: the folds run side by side, other servers may
// take some, and checkpoints keep those that are finished.
#pragma once

#include <absl/functional/function_ref.h>

#include "core/driver/driver.h"
#include "core/tuning/cross_validation.h"

namespace nadir {

struct FoldPath {
  FoldResult result;  // A measure for each fit of the path, or fewer if it was cut short.
  bool converged = true;
};

// Whether a fit within a fold did all that the spec asks of it.
bool EndedWell(const Spec& spec, Ending ending);

struct FoldRequest {
  int64_t fold;
  std::span<const double> lambdas;  // Of the path's fits.
  const Monitor& monitor;           // For stops and cores only.
  absl::FunctionRef<void()> after_fit;
};

// Fits the path without the fold's rows, and measures it on them. Called from several threads.
using SolveFold = absl::FunctionRef<absl::StatusOr<FoldPath>(const FoldRequest&)>;

// The model's path is complete. Sets its curve and its chosen fit or, if the folds are cut short,
// its status and a note. When the monitor wants a checkpoint, `save` gets a copy of the model
// with the finished folds in its state, in place of SaveCheckpoint, unless it is null.
absl::Status CrossValidate(const Folds& folds, SolveFold solve, const Monitor& monitor,
                           Model& model, const std::function<void(Model)>& save = nullptr);

// What Solve returns for the monitor's fold_task.
absl::StatusOr<Model> SolveFoldTask(const Spec& spec, const Folds& folds, SolveFold solve,
                                    const Monitor& monitor);

}  // namespace nadir
