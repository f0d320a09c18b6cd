// Checking a spec against the catalogue.
#include <algorithm>
#include <cmath>

#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr size_t kMaxLambdas = 10'000;

bool Contains(std::span<const std::string_view> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool IsSet(const Spec& spec, std::string_view option) { return FindOption(option)->IsSet(spec); }

// The problems that pass `test`, as a list.
template <class Test>
std::string ProblemsThat(Test test) {
  std::vector<std::string_view> names;
  for (const ProblemInfo& problem : Problems()) {
    if (test(problem)) names.push_back(problem.name);
  }
  return Listed(names);
}

absl::Status UnknownProblem(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ProblemInfo& problem : Problems()) names.push_back(problem.name);
  return Invalid("spec.problem: there is no problem {}{}; the problems are {}", Quoted(name),
                 Suggestion(name, names), Listed(names));
}

absl::Status CheckValue(const OptionInfo& option, double value) {
  if (std::isfinite(value) && option.rule.accepts(value)) return absl::OkStatus();
  return OptionError(option.name,
                     fmt::format("must be {}, not {}", option.rule.description, value));
}

absl::Status CheckValue(const OptionInfo& option, int64_t value) {
  return CheckValue(option, static_cast<double>(value));
}

absl::Status CheckValue(const OptionInfo& option, const std::string& value) {
  if (value.empty()) return OptionError(option.name, "a value is empty");
  if (option.choices.empty() || Contains(option.choices, value)) return absl::OkStatus();
  return OptionError(option.name, fmt::format("must be one of {}, not {}{}", Listed(option.choices),
                                              Quoted(value), Suggestion(value, option.choices)));
}

absl::Status CheckSlot(const OptionInfo& /*option*/, const bool* /*on*/) {
  return absl::OkStatus();
}

template <class T>
absl::Status CheckSlot(const OptionInfo& option, const std::optional<T>* value) {
  return *value ? CheckValue(option, **value) : absl::OkStatus();
}

template <class T>
absl::Status CheckSlot(const OptionInfo& option, const std::vector<T>* values) {
  for (const T& value : *values) NADIR_RETURN_IF_ERROR(CheckValue(option, value));
  return absl::OkStatus();
}

absl::Status CheckEachOption(Spec spec, const ProblemInfo& problem) {
  for (const OptionInfo& option : Options()) {
    if (!option.IsSet(spec)) continue;
    if (!problem.Takes(option.name)) {
      const auto takes = [&](const ProblemInfo& p) { return p.Takes(option.name); };
      return OptionError(option.name, fmt::format("{} does not take this option, which is for {}",
                                                  problem.name, ProblemsThat(takes)));
    }
    NADIR_RETURN_IF_ERROR(
        std::visit([&](const auto* slot) { return CheckSlot(option, slot); }, option.slot(spec)));
  }
  return absl::OkStatus();
}

absl::Status CheckPenalty(const Spec& spec, const ProblemInfo& problem) {
  const LinearOptions& linear = spec.linear;
  const std::string_view penalty = PenaltyName(spec);
  if (linear.penalty && !Contains(problem.penalties, penalty)) {
    const auto takes = [&](const ProblemInfo& p) { return Contains(p.penalties, penalty); };
    return OptionError("penalty",
                       fmt::format("{} takes {}; {} goes with {}", problem.name,
                                   Listed(problem.penalties), penalty, ProblemsThat(takes)));
  }
  if (linear.l1_ratio && penalty != "elastic-net") {
    return OptionError("l1_ratio", "goes with --penalty elastic-net only");
  }
  if (!linear.gamma) return absl::OkStatus();
  if (penalty != "scad" && penalty != "mcp") {
    return OptionError("gamma", "goes with --penalty scad or --penalty mcp only");
  }
  if (const int least = penalty == "scad" ? 2 : 1; *linear.gamma <= least) {
    return OptionError(
        "gamma", fmt::format("must be above {} for {}, not {}", least, penalty, *linear.gamma));
  }
  return absl::OkStatus();
}

absl::Status CheckLambdas(const Spec& spec) {
  const std::vector<double>& lambdas = spec.linear.lambda;
  if (lambdas.size() > kMaxLambdas) {
    return OptionError("lambda",
                       fmt::format("takes at most {} values, not {}", kMaxLambdas, lambdas.size()));
  }
  if (FindProblem(spec.problem)->family == Family::kLinearModel && PenaltyName(spec) == "none") {
    constexpr std::string_view kRemedy = "needs a penalty: add --penalty l1 or --penalty l2";
    if (std::any_of(lambdas.begin(), lambdas.end(), [](double value) { return value > 0; })) {
      return OptionError("lambda", kRemedy);
    }
    for (const char* option : {"path", "lambda_min_ratio", "cv", "cv_folds"}) {
      if (IsSet(spec, option)) return OptionError(option, kRemedy);
    }
  }
  for (const char* option : {"path", "lambda_min_ratio"}) {
    if (!lambdas.empty() && IsSet(spec, option)) {
      return OptionError(option, "shapes the default path, which --lambda replaces; give only one");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckConstraints(const Spec& spec, const ProblemInfo& problem) {
  const LinearOptions& linear = spec.linear;
  if (linear.lower && linear.upper && *linear.lower > *linear.upper) {
    return OptionError("lower",
                       fmt::format("{} is above --upper {}", *linear.lower, *linear.upper));
  }
  if (problem.Takes("radius") && !spec.recovery.radius) {
    return OptionError("radius", fmt::format("{} needs the largest L1 norm allowed: add --radius T",
                                             problem.name));
  }
  return absl::OkStatus();
}

absl::Status CheckTuning(const Spec& spec, const ProblemInfo& problem) {
  const TuningOptions& tuning = spec.tuning;
  if (tuning.cv_group && tuning.cv_folds) {
    return OptionError("cv_group", "--cv-folds already gives each row's fold; give only one");
  }
  for (const char* option : {"cv_group", "cv_measure", "cv_rule"}) {
    if (!tuning.cv && !tuning.cv_folds && IsSet(spec, option)) {
      return OptionError(option, "needs cross-validation: add --cv K");
    }
  }
  const bool two_classes = problem.response == ResponseKind::kTwoClasses ||
                           problem.response == ResponseKind::kTwoOrMoreClasses;
  const bool classes = two_classes || problem.response == ResponseKind::kManyClasses;
  if ((tuning.cv_measure == "auc" && !two_classes) || (tuning.cv_measure == "error" && !classes)) {
    return OptionError("cv_measure",
                       fmt::format("{} does not suit {}; use deviance, mse, mae{}",
                                   *tuning.cv_measure, problem.name, classes ? ", error" : ""));
  }
  return absl::OkStatus();
}

}  // namespace

std::string_view PenaltyName(const Spec& spec) {
  if (spec.linear.penalty) return *spec.linear.penalty;
  const ProblemInfo* problem = FindProblem(spec.problem);
  return problem == nullptr || problem->penalties.empty() ? "none" : problem->penalties.front();
}

double FirstLambda(const Spec& spec) {
  const std::vector<double>& lambdas = spec.linear.lambda;
  if (PenaltyName(spec) == "none") return 0;
  return lambdas.empty() ? 1 : *std::max_element(lambdas.begin(), lambdas.end());
}

absl::Status CheckSpec(const Spec& spec) {
  const ProblemInfo* problem = FindProblem(spec.problem);
  if (problem == nullptr) return UnknownProblem(spec.problem);
  NADIR_RETURN_IF_ERROR(CheckEachOption(spec, *problem));
  NADIR_RETURN_IF_ERROR(CheckPenalty(spec, *problem));
  NADIR_RETURN_IF_ERROR(CheckLambdas(spec));
  NADIR_RETURN_IF_ERROR(CheckConstraints(spec, *problem));
  NADIR_RETURN_IF_ERROR(CheckTuning(spec, *problem));
  if (problem->check != nullptr) NADIR_RETURN_IF_ERROR(problem->check(spec));
  return CheckAlgorithm(spec);
}

}  // namespace nadir
