// The catalogue's graphical lasso.
#include "core/types/problem_lists.h"

namespace nadir {
namespace {

absl::Status Check(const Spec& spec) {
  for (const char* option : {"weights", "missing", "cv", "cv_folds"}) {
    if (spec.matrix.covariance && FindOption(option)->IsSet(spec))
      return OptionError(option, "needs the observations themselves, not their --covariance");
  }
  return absl::OkStatus();
}

}  // namespace

ProblemInfo GraphicalLassoProblem() {
  const OptionNames data = {"ignore", "weights", "missing", "names", "covariance"};
  const OptionNames own = {"lambda", "path", "lambda_min_ratio", "no_standardize",
                           "no_penalize_diagonal"};
  const OptionNames tuning = {"cv", "cv_group", "cv_folds", "cv_rule"};
  return {.name = "graphical-lasso",
          .summary = "A sparse inverse covariance: which variables depend directly on which",
          .objective = "-log det X + tr(S X) + lambda sum |X_ij|",
          .family = Family::kGraphicalLasso,
          .response = ResponseKind::kNone,
          .options = data + own + tuning + SolverOptionNames(),
          .forms = {Form::kPrecision, Form::kProximal, Form::kSplit, Form::kSmoothSplit},
          .example = "proteins.csv --lambda 0.1",
          .uses = {},
          .help = {{"names", "Names for the variables, in order, as for an input with no header"},
                   {"path", "The number of lambdas on the path (default 30)"},
                   {"lambda_min_ratio",
                    "The path's last lambda over its first (default 0.01; 0.05 without more rows "
                    "than variables)"},
                   {"no_standardize", "S is the columns' covariance, not their correlation"},
                   {"cv", "Choose lambda by the likelihood of the rows held out, in K folds"},
                   {"tol", "The duality gap to reach, for each variable (default 1e-6)"}},
          .check = Check};
}

}  // namespace nadir
