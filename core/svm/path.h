// Solving at every C and gamma, and choosing among them.
#pragma once

#include "core/svm/tournament.h"
#include "core/tuning/fold_runner.h"

namespace nadir::svm {

// Where each two-class model starts, at each gamma's first C. Either may be empty.
struct Starts {
  std::vector<Point> points;
  std::vector<SolverState> states;
};

// Completes a model that has its spec, with the gammas filled in, and its encoding and scaling.
absl::Status SolvePath(const Dataset& dataset, const Examples& examples, const Folds& folds,
                       const Starts& starts, const Monitor& monitor, Model& model);

// A SolveFold, for such a spec.
struct SvmFolds {
  absl::StatusOr<FoldPath> operator()(const FoldRequest& request) const;

  const Spec& spec;
  const Dataset& dataset;
  const Examples& examples;
  const Folds& folds;
};

}  // namespace nadir::svm
