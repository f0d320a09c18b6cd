// The catalogue's options.
#include <algorithm>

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
constexpr NumberRule kHistory{[](double v) { return v >= 1 && v <= 100; }, "from 1 to 100"};
constexpr NumberRule kBlockSize{[](double v) { return v >= 1 && v <= 512; }, "from 1 to 512"};
constexpr NumberRule kPathLength{[](double v) { return v >= 1 && v <= 1e4; }, "from 1 to 10000"};
constexpr NumberRule kFoldCount{[](double v) { return v >= 2 && v <= 1e4; }, "from 2 to 10000"};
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

      {NADIR_FIELD(tuning, cv), "K", "Choose lambda by K-fold cross-validation", kFoldCount},
      {NADIR_FIELD(tuning, cv_group), "NAME", "A column whose equal values share a fold"},
      {NADIR_FIELD(tuning, cv_folds), "NAME", "A column that gives each row's fold"},
      {NADIR_FIELD(tuning, cv_measure), "NAME", "What cross-validation scores (default deviance)",
       {}, {"deviance", "mse", "mae", "error", "auc"}},
      {NADIR_FIELD(tuning, cv_rule), "RULE",
       "Use the best lambda (default), or the largest within one standard error of it",
       {}, {"best", "1se"}},

      {NADIR_FIELD(solver, algorithm), "NAME", "The algorithm (default auto: the fastest)"},
      {NADIR_FIELD(solver, tol), "T", "The relative gap to reach (default 1e-6)", kPositive},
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
       kHistory},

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
  std::string flag = fmt::format("--{}", name);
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

absl::Status OptionError(std::string_view name, std::string_view complaint) {
  return Invalid("{}: {}", FindOption(name)->Field(), complaint);
}

}  // namespace nadir
