// The catalogue's robust PCA.
#include <fmt/format.h>

#include "core/types/problem_lists.h"

namespace nadir {
namespace {

std::string Withholds(const Spec& spec, Form form) {
  const bool needs_gradient = form == Form::kProximal || form == Form::kSmoothSplit;
  return needs_gradient && !spec.linear.delta ? "absolute values, which --delta would smooth" : "";
}

absl::Status Check(const Spec& spec) {
  const std::vector<double>& lambdas = spec.linear.lambda;
  if (lambdas.size() > 1) {
    return OptionError("lambda",
                       "robust-pca takes one value; for another, solve again with --warm-start");
  }
  if (!lambdas.empty() && !(lambdas[0] >= 1e-12 && lambdas[0] <= 1e6)) {
    return OptionError("lambda",
                       fmt::format("must be from 1e-12 to 1e6, not {}; the default is 1 / "
                                   "sqrt(max(rows, columns)), and above 1 nothing is sparse",
                                   lambdas[0]));
  }
  if (const double delta = spec.linear.delta.value_or(1); delta < 1e-120 || delta > 1e120) {
    return OptionError("delta", fmt::format("must be from 1e-120 to 1e120, not {}", delta));
  }
  return absl::OkStatus();
}

}  // namespace

ProblemInfo RobustPcaProblem() {
  return {.name = "robust-pca",
          .summary = "Splits a matrix into a part of low rank and sparse outliers",
          .objective = "|L|_* + lambda sum over known entries |M_ij - L_ij|",
          .family = Family::kRobustPca,
          .response = ResponseKind::kNone,
          .options = OptionNames{"ignore", "lambda", "delta"} + SolverOptionNames(),
          .forms = {Form::kLowRankAndSparse, Form::kSplit, Form::kSmoothSplit, Form::kProximal},
          .tolerance = 1e-4,
          .example = "frames.npy",
          .uses = {},
          .help = {{"lambda", "The weight of the outliers (default 1 / sqrt(max(rows, columns)))"},
                   {"delta", "Residuals up to D are noise: Huber's function over D replaces |r|"}},
          .withholds = Withholds,
          .check = Check};
}

}  // namespace nadir
