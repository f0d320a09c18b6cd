// The catalogue's linear models and recovery problems.
#include "core/types/problem_lists.h"

namespace nadir {
namespace {

using Names = OptionNames;
using Forms = std::vector<Form>;

}  // namespace

std::vector<ProblemInfo> LinearProblems() {
  const Names common = Names{"target", "ignore", "categorical", "missing"} + SolverOptionNames();
  const Names linear =
      common + Names{"weights",      "penalty",        "lambda",      "path",    "lambda_min_ratio",
                     "no_intercept", "no_standardize", "unpenalized", "lower",   "upper",
                     "cv",           "cv_group",       "cv_folds",    "cv_rule", "cv_measure"};
  const Names any_penalty = linear + Names{"l1_ratio", "gamma"};
  const Names convex = {"none", "l1", "l2", "elastic-net"};
  const Names all = convex + Names{"scad", "mcp"};
  const Forms split = {Form::kSplit, Form::kSaddle, Form::kEquality};
  const Forms any_loss = split + Forms{Form::kFiniteSum};
  const Forms smooth =
      any_loss + Forms{Form::kSmoothLoss,      Form::kSmooth,      Form::kProximal,
                       Form::kSmoothFiniteSum, Form::kCoordinates, Form::kSmoothSplit};
  const Forms squared = smooth + Forms{Form::kQuadratic, Form::kResiduals};
  const Forms piecewise_linear = any_loss + Forms{Form::kPiecewiseLoss};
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
       smooth, {}, kDefaultTolerance, "deviance", "",
       {"predict", "lambda", "score", "threshold", "decision"}},
      {"multinomial", "Classification into several classes",
       "mean (log sum_k exp(z_k) - z_y) + penalty",
       kLinear, ResponseKind::kManyClasses, all, any_penalty + Names{"class_weight"}, smooth,
       {}, kDefaultTolerance, "deviance", "", {"predict", "lambda", "score", "decision"}},
      {"poisson", "Regression on counts", "mean (exp(z) - y z + y log y - y) + penalty",
       kLinear, ResponseKind::kCount, all, any_penalty, smooth},
      {"l1-ball", "Least squares within a budget on the L1 norm",
       "|Ax - y|^2/2 subject to |x|_1 <= T",
       Family::kRecovery, kNumber, {}, common + Names{"radius"},
       split + Forms{Form::kSparseRecovery, Form::kProximal, Form::kSmoothSplit},
       {}, kDefaultTolerance, "", "a.npy --y y.npy --radius 10"},
      {"basis-pursuit", "The solution of least L1 norm, exact or within a noise level",
       "|x|_1 subject to |Ax - y| <= E",
       Family::kRecovery, kNumber, {}, common + Names{"epsilon"},
       split + Forms{Form::kSparseRecovery}, {}, kDefaultTolerance, "", "a.npy --y y.npy"},
      {"linear-system", "The solution of least norm", "|x|^2/2 subject to Ax = y",
       Family::kRecovery, kNumber, {}, common,
       split + Forms{Form::kLinearSystem}, {}, kDefaultTolerance, "", "a.npy --y y.npy"},
  };
  // clang-format on
}

}  // namespace nadir
