// Cross-validation of the graphical lasso.
#pragma once

#include "core/graphical/sample.h"
#include "core/tuning/fold_runner.h"

namespace nadir::graphical {

struct FoldProblem {
  const Spec& spec;
  const Dataset& dataset;
  const Observations& observations;
  const Folds& folds;

  // The measure is the deviance: -2 times the mean Gaussian log likelihood of the rows held out, in
  // the data's units, with the other rows' means. Variables that those leave constant are left out.
  absl::StatusOr<FoldPath> operator()(const FoldRequest& request) const;
};

}  // namespace nadir::graphical
