// The catalogue's problems and algorithms.
#include "core/types/catalogue.h"

namespace nadir {
namespace {

using Names = std::vector<std::string_view>;

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<ProblemInfo> ListProblems() {
  const Names common = {"target", "ignore",         "categorical", "missing", "algorithm", "tol",
                        "seed",   "max_iterations", "time_limit",  "threads", "full_trace"};
  const Names linear =
      common + Names{"weights",      "penalty",        "lambda",      "path",    "lambda_min_ratio",
                     "no_intercept", "no_standardize", "unpenalized", "lower",   "upper",
                     "cv",           "cv_group",       "cv_folds",    "cv_rule", "cv_measure"};
  const Names any_penalty = linear + Names{"l1_ratio", "gamma"};
  const Names convex = {"none", "l1", "l2", "elastic-net"};
  const Names all = convex + Names{"scad", "mcp"};
  const Names smooth = {"working-set", "prox-newton", "newton", "newton-cg", "coordinate", "fista"};
  const Names squared = smooth + Names{"direct", "lanczos", "conjugate-gradient"};
  const Names piecewise_linear = {"interior-point"};
  constexpr Family kLinear = Family::kLinearModel;
  constexpr ResponseKind kNumber = ResponseKind::kNumber;
  // clang-format off
  return {
      {"lasso", "Sparse linear regression", "mean (z - y)^2/2 + lambda sum |s_j x_j|",
       kLinear, kNumber, {"l1", "scad", "mcp"}, linear + Names{"gamma"}, squared},
      {"elastic-net", "Sparse linear regression that shares weight among correlated columns",
       "mean (z - y)^2/2 + lambda sum (A |s_j x_j| + (1 - A) (s_j x_j)^2/2)",
       kLinear, kNumber, {"elastic-net"}, linear + Names{"l1_ratio"}, squared},
      {"ridge", "Linear regression with shrunken coefficients",
       "mean (z - y)^2/2 + lambda sum (s_j x_j)^2/2", kLinear, kNumber, {"l2"}, linear, squared},
      {"least-squares", "Linear regression", "mean (z - y)^2/2 + penalty",
       kLinear, kNumber, all, any_penalty, squared},
      {"lad", "Median regression, by least absolute deviations", "mean |y - z| + penalty",
       kLinear, kNumber, convex, linear + Names{"l1_ratio"}, piecewise_linear},
      {"quantile", "Quantile regression", "mean max(T (y - z), (T - 1)(y - z)) + penalty",
       kLinear, kNumber, convex, linear + Names{"l1_ratio", "tau"}, piecewise_linear},
      {"huber", "Linear regression that resists outliers", "mean huber_D(y - z) + penalty",
       kLinear, kNumber, all, any_penalty + Names{"delta"}, smooth},
      {"logistic", "Classification into two classes", "mean log(1 + exp(-y z)) + penalty, y = +-1",
       kLinear, ResponseKind::kTwoClasses, all, any_penalty + Names{"positive", "class_weight"},
       smooth},
      {"multinomial", "Classification into several classes",
       "mean (log sum_k exp(z_k) - z_y) + penalty",
       kLinear, ResponseKind::kManyClasses, all, any_penalty + Names{"class_weight"}, smooth},
      {"poisson", "Regression on counts", "mean (exp(z) - y z + y log y - y) + penalty",
       kLinear, ResponseKind::kCount, all, any_penalty, smooth},
      {"l1-ball", "Least squares within a budget on the L1 norm",
       "|Ax - y|^2/2 subject to |x|_1 <= T",
       Family::kRecovery, kNumber, {}, common + Names{"radius"}, {"homotopy"}},
      {"basis-pursuit", "The solution of least L1 norm, exact or within a noise level",
       "|x|_1 subject to |Ax - y| <= E",
       Family::kRecovery, kNumber, {}, common + Names{"epsilon"}, {"homotopy"}},
      {"linear-system", "The solution of least norm", "|x|^2/2 subject to Ax = y",
       Family::kRecovery, kNumber, {}, common, {"direct", "conjugate-gradient"}},
  };
  // clang-format on
}

}  // namespace

std::span<const ProblemInfo> Problems() {
  static const std::vector<ProblemInfo> kProblems = ListProblems();
  return kProblems;
}

std::span<const AlgorithmInfo> Algorithms() {
  static const std::vector<AlgorithmInfo> kAlgorithms = {
      {"working-set", "Newton steps on the columns that matter, checked against all in batches"},
      {"direct", "A matrix factorisation, refined to full accuracy"},
      {"lanczos", "One Krylov space for a whole ridge path, with a factorisation if that is slow"},
      {"homotopy", "Lasso solves that close in on the lambda that meets the constraint"},
      {"interior-point", "An interior-point method on the rows near the fit, found by smoothing"},
      {"prox-newton", "Proximal Newton with a line search"},
      {"newton", "Newton's method with a line search"},
      {"newton-cg", "Newton's method, with steps by conjugate gradients"},
      {"conjugate-gradient", "Conjugate gradients"},
      {"coordinate", "Cyclic coordinate descent"},
      {"fista", "Accelerated proximal gradient, with backtracking and restarts"},
  };
  return kAlgorithms;
}

const ProblemInfo* FindProblem(std::string_view name) {
  for (const ProblemInfo& problem : Problems()) {
    if (problem.name == name) return &problem;
  }
  return nullptr;
}

}  // namespace nadir
