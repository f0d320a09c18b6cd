// Which algorithms, and which of their settings, go with a spec.
#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

std::string_view Described(Form form) {
  switch (form) {
    case Form::kQuadratic:
    case Form::kResiduals:
      return "a sum of squares without constraints";
    case Form::kSmooth:
    case Form::kSmoothLoss:
    case Form::kSmoothFiniteSum:
    case Form::kCoordinates:
      return "a differentiable loss without constraints";
    case Form::kProximal:
    case Form::kSmoothSplit:
      return "a differentiable loss and a simple penalty";
    case Form::kFiniteSum:
      return "a mean over rows without constraints";
    case Form::kSplit:
    case Form::kSaddle:
    case Form::kEquality:
      return "an objective that splits into two convex parts";
    case Form::kPiecewiseLoss:
      return "a piecewise linear loss";
    case Form::kLinearSystem:
      return "a linear system";
    case Form::kSparseRecovery:
      return "a bound on the L1 norm or on the residual";
    case Form::kMargins:
      return "a linear SVM with the l2 penalty";
    case Form::kSparseMargins:
      return "a linear SVM with the l1 penalty and a soft margin";
    case Form::kKernelDual:
      return "an SVM with a kernel";
    case Form::kFactors:
      return "a squared loss and a nuclear norm";
    case Form::kEntryBounds:
      return "a nuclear norm and bounds on entries";
    case Form::kLowRankAndSparse:
      return "a split into a low-rank and a sparse matrix";
    case Form::kPrecision:
      return "the likelihood of a precision matrix";
    case Form::kDenoising:
      return "an image to denoise";
    case Form::kDeblurring:
      return "an image to deblur";
    case Form::kAtomsAndCodes:
      return "a dictionary and its sparse codes";
  }
  return "";
}

// What in the spec rules out every form that the problem and the algorithm share, or empty.
std::string Withheld(const Spec& spec, const ProblemInfo& problem, const AlgorithmInfo& algorithm) {
  std::string cause;
  for (const Form form : algorithm.forms) {
    if (problem.withholds == nullptr || !absl::c_linear_search(problem.forms, form)) continue;
    cause = problem.withholds(spec, form);
    if (cause.empty()) break;
  }
  return cause;
}

// Why the algorithm cannot solve the spec, or empty.
std::string Misfit(const Spec& spec, std::string_view name) {
  const AlgorithmInfo* algorithm = FindAlgorithm(name);
  if (algorithm == nullptr) {
    std::vector<std::string_view> known;
    for (const AlgorithmInfo& other : Algorithms()) known.push_back(other.name);
    return fmt::format("there is no algorithm {}{}", Quoted(name), Suggestion(name, known));
  }
  const ProblemInfo& problem = *FindProblem(spec.problem);
  if (!absl::c_linear_search(problem.algorithms, name)) {
    return fmt::format("{} needs {}, so it does not fit the objective {}", name,
                       Described(algorithm->forms.front()), problem.objective);
  }
  if (const std::string cause = Withheld(spec, problem, *algorithm); !cause.empty()) {
    return fmt::format("{} needs {}, so it cannot handle {}", name,
                       Described(algorithm->forms.front()), cause);
  }
  const std::string obstacle = Obstacle(spec, algorithm->demand);
  if (obstacle.empty()) return "";
  return fmt::format("{} needs a {} objective, so it cannot handle {}", name,
                     algorithm->demand == Demand::kConvex ? "convex" : "differentiable", obstacle);
}

// The setting that leaves the algorithm no use for mu, or empty.
std::string RivalOfConvexity(std::string_view name, const MethodOptions& method) {
  if (name == "heavy-ball" && method.momentum) return "--momentum";
  if (method.step_rule && method.step_rule != (name == "gradient" ? "constant" : "inverse"))
    return "--step-rule " + *method.step_rule;
  return name == "gradient" && method.step ? "--step" : "";
}

absl::Status CheckSettings(const Spec& spec, const std::string& name) {
  for (const OptionInfo& option : Options()) {
    if (!option.IsSet(spec) || Applies(option, name)) continue;
    if (absl::c_linear_search(FindProblem(spec.problem)->own_settings, option.name)) continue;
    std::vector<std::string_view> takers = FindProblem(spec.problem)->algorithms;
    std::erase_if(takers, [&](std::string_view other) { return !Applies(option, other); });
    return OptionError(option.name, fmt::format("{} does not take this option; leave it out, or "
                                                "give --algorithm one of {}",
                                                name, fmt::join(takers, ", ")));
  }
  const MethodOptions& method = spec.method;
  if (method.step_rule &&
      !absl::c_linear_search(FindAlgorithm(name)->step_rules, *method.step_rule)) {
    return OptionError("step_rule", fmt::format("{} takes one of {}, not {}", name,
                                                Listed(FindAlgorithm(name)->step_rules),
                                                Quoted(*method.step_rule)));
  }
  if (method.step && method.lipschitz)
    return OptionError("lipschitz",
                       "only serves to choose the step, which --step gives; give only one");
  if (const std::string rival = RivalOfConvexity(name, method); method.convexity && !rival.empty())
    return OptionError("convexity",
                       fmt::format("{} has no use for it with {}; give only one", name, rival));
  if (method.lipschitz && method.convexity > method.lipschitz) {
    return OptionError("convexity", fmt::format("{} is above --lipschitz {}", *method.convexity,
                                                *method.lipschitz));
  }
  return absl::OkStatus();
}

}  // namespace

std::string Obstacle(const Spec& spec, Demand demand) {
  if (demand == Demand::kNothing) return "";
  const bool is_smooth = demand == Demand::kDifferentiable;
  if (is_smooth && (spec.linear.lower || spec.linear.upper)) return "bounds";
  const std::string_view penalty = PenaltyName(spec);
  const bool has_kink = penalty == "l1" || (penalty == "elastic-net" && spec.linear.l1_ratio != 0);
  const bool fails = penalty == "scad" || penalty == "mcp" || (is_smooth && has_kink);
  return fails && FirstLambda(spec) > 0 ? fmt::format("the {} penalty", penalty) : "";
}

std::vector<std::string_view> FittingAlgorithms(const Spec& spec) {
  std::vector<std::string_view> names = FindProblem(spec.problem)->algorithms;
  std::erase_if(names, [&](std::string_view name) { return !Misfit(spec, name).empty(); });
  return names;
}

bool Applies(const OptionInfo& option, std::string_view algorithm) {
  if (option.group != "method") return true;
  const AlgorithmInfo* info = FindAlgorithm(algorithm);
  if (info == nullptr) return false;
  return option.name == "step_rule" ? !info->step_rules.empty()
                                    : absl::c_linear_search(info->options, option.name);
}

absl::Status CheckAlgorithm(const Spec& spec) {
  const std::string name = spec.solver.algorithm.value_or("auto");
  if (const std::string misfit = name == "auto" ? "" : Misfit(spec, name); !misfit.empty()) {
    return OptionError("algorithm", fmt::format("{}; this problem can be solved by auto, {}",
                                                misfit, fmt::join(FittingAlgorithms(spec), ", ")));
  }
  return CheckSettings(spec, name);
}

}  // namespace nadir
