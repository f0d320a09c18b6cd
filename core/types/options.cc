// The catalogue's options.
#include <algorithm>
#include <cmath>

#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace {

constexpr NumberRule kAnyNumber{[](double) { return true; }, "a finite number"};
constexpr NumberRule kPositive{[](double v) { return v > 0; }, "a finite number above 0"};
constexpr NumberRule kNotNegative{[](double v) { return v >= 0; }, "a finite number, 0 or more"};
constexpr NumberRule kShare{[](double v) { return v >= 0 && v <= 1; }, "from 0 to 1"};
constexpr NumberRule kProperShare{[](double v) { return v > 0 && v < 1; }, "above 0 and below 1"};
constexpr NumberRule kBelowOne{[](double v) { return v >= 0 && v < 1; }, "0 or more, and below 1"};
constexpr NumberRule kModerate{[](double v) { return v >= 1e-50 && v <= 1e50; },
                               "from 1e-50 to 1e50"};
constexpr NumberRule kUpToTwo{[](double v) { return v > 0 && v <= 2; }, "above 0, and at most 2"};
constexpr NumberRule kUpToHundred{[](double v) { return v >= 1 && v <= 100; }, "from 1 to 100"};
constexpr NumberRule kBlockSize{[](double v) { return v >= 1 && v <= 512; }, "from 1 to 512"};
constexpr NumberRule kPathLength{[](double v) { return v >= 1 && v <= 1e4; }, "from 1 to 10000"};
constexpr NumberRule kFoldCount{[](double v) { return v >= 2 && v <= 1e4; }, "from 2 to 10000"};
constexpr NumberRule kDimension{[](double v) { return v >= 1 && v < 0x1p31 && v == std::floor(v); },
                                "a whole number, 1 or more"};
constexpr NumberRule kThreadCount{[](double v) { return v >= 1 && v <= 1024; }, "from 1 to 1024"};

}  // namespace

#define NADIR_FIELD(group, name) \
#group, #name, [](Spec & spec) -> OptionSlot { return &spec.group.name; }

std::span<const OptionInfo> Options() {
  // clang-format off
  static const std::vector<OptionInfo> kOptions = {
      {NADIR_FIELD(data, target), "NAME", "The response column"},
      {NADIR_FIELD(data, ignore), "A,B", "Columns to leave out"},
      {NADIR_FIELD(data, weights), "NAME", "The column of row weights"},
      {NADIR_FIELD(data, categorical), "A,B", "Columns of codes to treat as text"},
      {NADIR_FIELD(data, missing), "RULE",
       "Drop the rows with a missing cell, or impute the column's mean (default: refuse them)",
       {}, {"drop", "impute"}},
      {NADIR_FIELD(data, positive), "LABEL", "The positive class (default: the later label)"},
      {NADIR_FIELD(data, class_weight), "LABEL=W,...",
       "Weights by class, or 'balanced' for equal totals"},
      {NADIR_FIELD(data, query), "NAME",
       "The column that groups the rows of a ranking (default: LIBSVM's qid)"},
      {NADIR_FIELD(data, rows), "NAME",
       "The column of a ratings table that names each entry's row"},
      {NADIR_FIELD(data, columns), "NAME", "The column that names each entry's column"},
      {NADIR_FIELD(data, values), "NAME", "The column that holds each entry's value"},
      {NADIR_FIELD(data, names), "A,B", "Names for the columns of an input that has none"},

      {NADIR_FIELD(linear, penalty), "NAME", "The penalty (default: the problem's own)",
       {}, {"none", "l1", "l2", "elastic-net", "scad", "mcp"}},
      {NADIR_FIELD(linear, lambda), "V[,V...]", "The penalty's weights (default: a path)",
       kNotNegative},
      {NADIR_FIELD(linear, path), "N", "The number of lambdas on the path (default 100)",
       kPathLength},
      {NADIR_FIELD(linear, lambda_min_ratio), "R",
       "The path's last lambda over its first (default 1e-4; 1e-2 with more columns than rows)",
       kProperShare},
      {NADIR_FIELD(linear, l1_ratio), "A", "The elastic net's share of L1 (default 0.5)", kShare},
      {NADIR_FIELD(linear, gamma), "G", "The concavity of SCAD (default 3.7) or MCP (3)",
       kPositive},
      {NADIR_FIELD(linear, tau), "T", "The quantile (default 0.5)", kProperShare},
      {NADIR_FIELD(linear, delta), "D",
       "Where Huber's loss turns linear (default: 1.345 robust standard deviations)", kPositive},
      {NADIR_FIELD(linear, no_intercept), "", "Fit no intercept"},
      {NADIR_FIELD(linear, no_standardize), "", "Penalise coefficients in the data's own units"},
      {NADIR_FIELD(linear, unpenalized), "A,B", "Columns that the penalty leaves alone"},
      {NADIR_FIELD(linear, lower), "V", "A lower bound on every coefficient", kAnyNumber},
      {NADIR_FIELD(linear, upper), "V", "An upper bound on every coefficient", kAnyNumber},

      {NADIR_FIELD(recovery, radius), "T", "The largest L1 norm allowed", kNotNegative},
      {NADIR_FIELD(recovery, epsilon), "E", "The largest residual norm allowed (default 0)",
       kNotNegative},

      {NADIR_FIELD(svm, c), "C[,C...]",
       "The cost of a margin error (default 1)", kModerate, {}, "C"},
      {NADIR_FIELD(svm, squared), "", "Square the hinge loss"},
      {NADIR_FIELD(svm, hard_margin), "", "Allow no margin error"},
      {NADIR_FIELD(svm, standardize), "", "Centre the columns and scale them to unit variance"},
      {NADIR_FIELD(svm, kernel), "NAME",
       "The kernel (default linear)", {}, {"linear", "rbf", "poly"}},
      {NADIR_FIELD(svm, kernel_gamma), "G[,G...]",
       "G in exp(-G |u - v|^2) and (G u.v + R)^D (default 1 / features)", kPositive, {}, "gamma"},
      {NADIR_FIELD(svm, degree), "D", "The polynomial kernel's degree (default 3)", kUpToHundred},
      {NADIR_FIELD(svm, coef0), "R", "The polynomial kernel's constant (default 0)", kNotNegative},
      {NADIR_FIELD(svm, multiclass), "RULE",
       "A model for each class against the rest (default if linear), or for each pair (with a "
       "kernel)", {}, {"one-vs-rest", "one-vs-one"}},
      {NADIR_FIELD(svm, cache_size), "MB",
       "The memory for rows of the kernel matrix (default: from the data's size)", kPositive},

      {NADIR_FIELD(matrix, rank), "K", "The largest rank allowed", kDimension},
      {NADIR_FIELD(matrix, no_center), "", "Take out no mean and no row and column offsets"},
      {NADIR_FIELD(matrix, offset_shrinkage), "S",
       "An offset is shrunk as if it had this many more entries at the mean", kNotNegative},
      {NADIR_FIELD(matrix, repeats), "RULE",
       "What to do with an entry that is given more than once (default mean)",
       {}, {"mean", "last", "refuse"}},
      {NADIR_FIELD(matrix, holdout), "SHARE",
       "The share of the entries that is held out to choose lambda (default 0.1)", kProperShare},
      {NADIR_FIELD(matrix, epsilon_column), "NAME",
       "The column that gives each entry's own tolerance"},
      {NADIR_FIELD(matrix, shape), "M,N", "The rows and columns of the unknown matrix", kDimension},
      {NADIR_FIELD(matrix, covariance), "", "INPUT is the covariance matrix itself"},
      {NADIR_FIELD(matrix, no_penalize_diagonal), "", "Leave the diagonal out of the penalty"},

      {NADIR_FIELD(imaging, noise), "SIGMA",
       "The noise's standard deviation on the scale from 0 to 1, which chooses lambda (default: "
       "estimated)", kPositive},
      {NADIR_FIELD(imaging, blur), "FILE", "The blur's kernel, or gaussian:SIGMA in pixels"},

      {NADIR_FIELD(assimilation, model), "NAME",
       "The dynamical model: lorenz96, advection-diffusion or linear"},
      {NADIR_FIELD(assimilation, background), "FILE", "The prior estimate of the initial state"},
      {NADIR_FIELD(assimilation, background_sigma), "S",
       "The standard deviation of the background's error (default 1)", kModerate},
      {NADIR_FIELD(assimilation, correlation_length), "L",
       "The distance, in grid points, over which that error is correlated", kPositive},
      {NADIR_FIELD(assimilation, background_covariance), "FILE",
       "That error's covariance matrix, or a variance for each variable"},
      {NADIR_FIELD(assimilation, observation_sigma), "S",
       "The standard deviation of an observation's error (default: INPUT's column sigma, else 1)",
       kModerate},
      {NADIR_FIELD(assimilation, model_sigma), "S",
       "That of the model's error in one step (default: the model is exact)", kModerate},
      {NADIR_FIELD(assimilation, dt), "T", "The length of a step (default 0.05)", kPositive},
      {NADIR_FIELD(assimilation, forcing), "F", "The forcing of Lorenz-96 (default 8)", kAnyNumber},
      {NADIR_FIELD(assimilation, grid), "ROWS,COLUMNS",
       "The grid of advection-diffusion (default: the background's shape)", kDimension},
      {NADIR_FIELD(assimilation, velocity), "U,V",
       "Its flow along and down the rows, in grid points a unit of time", kAnyNumber},
      {NADIR_FIELD(assimilation, diffusion), "K",
       "Its diffusivity, in squared grid points a unit of time", kNotNegative},
      {NADIR_FIELD(assimilation, step_matrix), "FILE",
       "The linear model's step M, with x[k + 1] = M x[k]"},

      {NADIR_FIELD(learning, hidden), "N[,N...]", "The widths of the hidden layers", kDimension},
      {NADIR_FIELD(learning, activation), "NAME", "The hidden layers' activation (default relu)",
       {}, {"relu", "sigmoid", "tanh"}},
      {NADIR_FIELD(learning, loss), "NAME", "The loss (default: from the data)",
       {}, {"cross-entropy", "squared"}},
      {NADIR_FIELD(learning, learning_rate), "A",
       "The largest step of the schedule (default: the algorithm's own)", kPositive},
      {NADIR_FIELD(learning, validation), "SHARE",
       "The share of the rows that is held out to pick the best epoch; 0 for none", kBelowOne},
      {NADIR_FIELD(learning, patience), "N",
       "Stop after this many epochs without a better validation score", kPositive},
      {NADIR_FIELD(learning, pretrain), "RULE",
       "Start from a stack of restricted Boltzmann machines (default none)", {}, {"none", "rbm"}},
      {NADIR_FIELD(learning, pretrain_epochs), "N", "The epochs of each of them", kPositive},
      {NADIR_FIELD(learning, atoms), "K", "The number of atoms", kDimension},

      {NADIR_FIELD(tuning, cv), "K", "Choose lambda by K-fold cross-validation", kFoldCount},
      {NADIR_FIELD(tuning, cv_group), "NAME", "A column whose equal values share a fold"},
      {NADIR_FIELD(tuning, cv_folds), "NAME", "A column that gives each row's fold"},
      {NADIR_FIELD(tuning, cv_measure), "NAME", "What cross-validation scores (default deviance)",
       {}, {"deviance", "mse", "mae", "error", "auc"}},
      {NADIR_FIELD(tuning, cv_rule), "RULE",
       "Use the best lambda (default), or the largest within one standard error of it",
       {}, {"best", "1se"}},

      {NADIR_FIELD(solver, algorithm), "NAME", "The algorithm (default auto: the fastest)"},
      {NADIR_FIELD(solver, tol), "T",
       "The relative gap to reach (default 1e-6; 1e-4 for SVMs, ranking, low rank and images)",
       kPositive},
      {NADIR_FIELD(solver, max_iterations), "N", "The most iterations for each lambda", kPositive},
      {NADIR_FIELD(solver, time_limit), "SECONDS", "Stop after this long with the best model",
       kPositive},
      {NADIR_FIELD(solver, threads), "N", "The most threads to use (default: all free cores)",
       kThreadCount},
      {NADIR_FIELD(solver, seed), "N", "The seed of folds and random orders (default 0)",
       kNotNegative},
      {NADIR_FIELD(solver, full_trace), "", "Keep every iteration's objective in the model"},

      {NADIR_FIELD(method, step_rule), "RULE", "How steps are set (default: the algorithm's own)"},
      {NADIR_FIELD(method, step), "A", "The length of a step, or of the first", kPositive},
      {NADIR_FIELD(method, lipschitz), "L", "The largest curvature (default: estimated)",
       kPositive},
      {NADIR_FIELD(method, convexity), "MU",
       "The least curvature, or 0 for weakly convex (default: estimated)", kNotNegative},
      {NADIR_FIELD(method, momentum), "B", "The share of a step that is carried into the next",
       kBelowOne},
      {NADIR_FIELD(method, no_restart), "", "Keep the momentum even when it points uphill"},
      {NADIR_FIELD(method, history), "M", "The steps that L-BFGS remembers (default 10)",
       kUpToHundred},

      {NADIR_FIELD(method, epochs), "N", "Finish after this many passes over the rows", kPositive},
      {NADIR_FIELD(method, batch), "N", "The rows in a stochastic step", kPositive},
      {NADIR_FIELD(method, averaging), "RULE", "Which mean of the iterates to return",
       {}, {"weighted", "uniform", "none"}},

      {NADIR_FIELD(method, order), "RULE",
       "The order of coordinates (default cyclic) or of rows (default shuffled)",
       {}, {"cyclic", "shuffled", "random"}},
      {NADIR_FIELD(method, block_size), "N", "The coordinates that move together (default 1)",
       kBlockSize},

      {NADIR_FIELD(method, rho), "R",
       "The first penalty of a splitting method (default: from the data's scale)", kModerate},
      {NADIR_FIELD(method, fixed_rho), "", "Do not adapt that penalty"},
      {NADIR_FIELD(method, relaxation), "A",
       "The factor on a splitting method's updates: above 1 lengthens them, below 1 damps them",
       kUpToTwo},
  };
  // clang-format on
  return kOptions;
}

#undef NADIR_FIELD

std::string OptionInfo::Flag() const {
  std::string flag = fmt::format("--{}", spelling.empty() ? name : spelling);
  std::replace(flag.begin(), flag.end(), '_', '-');
  return flag;
}

std::string OptionInfo::Field() const { return fmt::format("spec.{}.{}", group, name); }

bool OptionInfo::IsSet(const Spec& spec) const {
  return std::visit(
      [](const auto* value) {
        if constexpr (requires { value->empty(); }) {
          return !value->empty();
        } else {
          return static_cast<bool>(*value);
        }
      },
      slot(const_cast<Spec&>(spec)));
}

const OptionInfo* FindOption(std::string_view name) {
  for (const OptionInfo& option : Options()) {
    if (option.name == name) return &option;
  }
  return nullptr;
}

std::string_view HelpFor(const ProblemInfo* problem, const OptionInfo& option) {
  if (problem == nullptr) return option.help;
  const auto own = problem->help.find(option.name);
  return own == problem->help.end() ? option.help : own->second;
}

absl::Status OptionError(std::string_view name, std::string_view complaint) {
  return Invalid("{}: {}", FindOption(name)->Field(), complaint);
}

}  // namespace nadir
