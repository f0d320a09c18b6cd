// Cross-validating a path: each fold is encoded, scaled and solved on its own training rows.
#pragma once

#include "core/linear/instance.h"
#include "core/tuning/fold_runner.h"

namespace nadir {

// A SolveFold.
struct LinearFolds {
  absl::StatusOr<FoldPath> operator()(const FoldRequest& request) const;

  const Spec& spec;
  const Dataset& dataset;
  const Prepared& prepared;
  const Folds& folds;
};

}  // namespace nadir
