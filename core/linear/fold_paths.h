// Cross-validating a path: each fold is encoded, scaled and solved on its own training rows.
#pragma once

#include "core/driver/driver.h"
#include "core/linear/instance.h"
#include "core/tuning/cross_validation.h"

namespace nadir {

struct FoldPaths {
  std::vector<FoldResult> results;  // Of the lambdas that each fold reached.
  bool all_converged = true;
};

// The folds run side by side, on the cores that the monitor gives, except those that its checkpoint
// has finished or its board delivers. When it wants a new checkpoint, `save` gets the state that
// stands for the finished folds.
absl::StatusOr<FoldPaths> SolveFolds(const Spec& spec, const Dataset& dataset,
                                     const Prepared& prepared, const Folds& folds,
                                     std::span<const double> lambdas, const Monitor& monitor,
                                     absl::FunctionRef<void(const SolverState&)> save);

// One fold, for the board of another solve.
absl::StatusOr<Model> SolveFoldTask(const Spec& spec, const Dataset& dataset,
                                    const Prepared& prepared, const FoldTask& task,
                                    const Monitor& monitor);

}  // namespace nadir
