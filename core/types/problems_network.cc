#include "core/types/problems_network.h"

#include "core/types/status.h"

namespace nadir {
namespace {

constexpr size_t kMostLayers = 64;

absl::Status Check(const Spec& spec) {
  for (const char* option : {"positive", "class_weight"}) {
    if (spec.learning.loss == "squared" && FindOption(option)->IsSet(spec))
      return OptionError(option,
                         "is for classes, and --loss squared is for numbers; give only one");
  }
  return CheckTraining(spec);
}

}  // namespace

absl::Status CheckTraining(const Spec& spec) {
  if (spec.learning.hidden.size() > kMostLayers) {
    return OptionError("hidden", fmt::format("takes at most {} layers, not {}", kMostLayers,
                                             spec.learning.hidden.size()));
  }
  if (spec.linear.lambda.size() > 1)
    return OptionError("lambda",
                       fmt::format("{} takes one value; solve once for each", spec.problem));
  if (spec.linear.penalty == "none" && !spec.linear.lambda.empty() && spec.linear.lambda[0] > 0)
    return OptionError("lambda", "needs a penalty: give --penalty l2 or --penalty l1");
  if (spec.learning.patience && spec.learning.validation == 0)
    return OptionError("patience", "needs rows that are held out; give --validation above 0");
  if (spec.method.step_rule == "inverse")
    return OptionError("step_rule", "inverse needs a convex objective; give decay or constant");
  for (const char* option : {"batch", "learning_rate"}) {
    if (spec.solver.algorithm == "lbfgs" && FindOption(option)->IsSet(spec))
      return OptionError(option, "lbfgs searches for each step on all the rows; leave this out");
  }
  return absl::OkStatus();
}

ProblemInfo WithTraining(ProblemInfo problem) {
  const OptionNames own = {"hidden",   "activation", "learning_rate", "validation",
                           "patience", "penalty",    "lambda",        "l1_ratio"};
  const OptionNames settings = {"epochs", "batch", "momentum", "step_rule", "order", "history"};
  problem.penalties = {"l2", "l1", "elastic-net", "none"};
  problem.options = problem.options + own + SolverOptionNames() + settings;
  problem.forms = {Form::kFiniteSum, Form::kSmooth};
  problem.algorithms = {"adam", "sgd", "hogwild", "lbfgs"};
  problem.own_settings = {"epochs", "batch"};
  problem.tolerance = 1e-4;
  problem.help.insert({
      {"penalty", "The penalty on the weights (default: none, or l2 with --lambda)"},
      {"lambda", "Its weight (default 1e-4 with --penalty)"},
      {"learning_rate",
       "The largest step of the schedule (default: from the layers and the batch)"},
      {"validation",
       "The share of the rows that is held out to pick the best epoch (default 0.1; 0 for none)"},
      {"patience",
       "Stop after this many epochs without a better validation score (default: 10 or more; never "
       "under --epochs)"},
      {"epochs", "The passes over the rows (default 20 to 200, by their number)"},
      {"batch", "The rows in a step (default 128; fewer for small data)"},
      {"momentum", "The share of a step that is carried into the next (default 0.9)"},
      {"step_rule", "decay (default): a short rise, then an even fall to 0; or constant"},
      {"order", "The order of the rows (default shuffled)"},
      {"algorithm", "The algorithm (default auto: adam)"},
      {"tol", "Stop as stationary once the gradient's norm is below this (default 1e-4)"},
      {"max_iterations", "Stop after this many epochs, without shortening the schedule"},
      {"seed", "The seed of the first weights, the held-out rows and the order (default 0)"},
  });
  return problem;
}

ProblemInfo NetworkProblem() {
  return WithTraining(
      {.name = "network",
       .summary = "A multilayer perceptron for classes or numbers",
       .objective = "mean cross-entropy or squared error of the layers + lambda penalty(weights)",
       .family = Family::kNetwork,
       .response = ResponseKind::kManyClasses,
       .options = {"target", "ignore", "categorical", "missing", "weights", "positive",
                   "class_weight", "loss", "no_standardize"},
       .example = "images.npy --y labels.csv --hidden 256,128",
       .uses = {"predict", "transform", "score", "threshold"},
       .help = {{"hidden",
                 "The widths of the hidden layers (default 64,64; 256,128 from 256 "
                 "features on; 64 above 10,000)"},
                {"loss",
                 "cross-entropy for classes, or squared for numbers (default: from the response)"},
                {"penalty",
                 "The penalty on the weights (default: l2 under 4,096 training rows or with "
                 "--lambda, else none)"},
                {"lambda",
                 "Its weight (default: 1 / rows up to 0.01 for l2 on such few rows, else 1e-4 with "
                 "--penalty)"},
                {"no_standardize", "Give the network the features in their own units"}},
       .check = Check,
       .response_for = [](const Spec& spec) {
         return spec.learning.loss == "squared" ? ResponseKind::kNumber
                                                : ResponseKind::kManyClasses;
       }});
}

}  // namespace nadir
