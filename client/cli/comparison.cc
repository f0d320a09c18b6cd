#include "client/cli/comparison.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "client/cli/request.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

constexpr double kDefaultSeconds = 10;

bool Takes(const std::string& algorithm, const OptionInfo& option, const Spec& given) {
  if (!Applies(option, algorithm)) return false;
  return option.name != "step_rule" || !given.method.step_rule ||
         absl::c_linear_search(FindAlgorithm(algorithm)->step_rules, *given.method.step_rule);
}

Spec SpecOf(const std::string& algorithm, Spec shared, const Spec& given) {
  shared.solver.algorithm = algorithm;
  shared.method = given.method;
  for (const OptionInfo& option : Options()) {
    if (Takes(algorithm, option, given)) continue;
    std::visit([](auto* value) { *value = {}; }, option.slot(shared));
  }
  return shared;
}

absl::StatusOr<std::vector<std::string>> ChosenAlgorithms(const Arguments& arguments, Spec spec) {
  if (arguments.algorithms.empty()) {
    const std::vector<std::string_view> fitting = FittingAlgorithms(spec);
    return std::vector<std::string>(fitting.begin(), fitting.end());
  }
  for (const std::string& name : arguments.algorithms) {
    if (absl::c_count(arguments.algorithms, name) > 1) {
      return Invalid("--algorithms: {} is named twice", Quoted(name));
    }
    spec.solver.algorithm = name;
    if (const absl::Status fits = CheckSpec(spec); !fits.ok()) {
      const std::string message(fits.message());
      return Invalid("--algorithms{}", message.substr(message.find(':')));
    }
  }
  return arguments.algorithms;
}

// A setting must suit at least one trial, and a note says which have it unless all do. A trial that
// it does not suit is refused when its turn comes.
absl::Status AccountFor(const OptionInfo& option, const Spec& given, Comparison& comparison) {
  std::vector<std::string_view> takers;
  std::optional<absl::Status> best;
  for (const Trial& trial : comparison.trials) {
    if (!option.IsSet(trial.spec)) continue;
    takers.push_back(trial.algorithm());
    if (!best || !best->ok()) best = CheckSpec(trial.spec);
  }
  if (!best) {
    return OptionError(
        option.name,
        fmt::format("none of the algorithms compared takes it{}; `nadir problems {}` "
                    "lists what each one takes",
                    option.name == "step_rule" ? " as " + Quoted(*given.method.step_rule) : "",
                    comparison.spec.problem));
  }
  if (takers.size() < comparison.trials.size()) {
    comparison.notes.push_back(
        fmt::format("{} applies only to {}.", option.Flag(), fmt::join(takers, ", ")));
  }
  return *best;
}

// How far from done a trial stopped.
double Distance(const Summary& summary) {
  const double distance = std::max(std::abs(summary.gap), summary.violation.value_or(0));
  return std::isnan(distance) ? HUGE_VAL : distance;
}

std::tuple<int, int64_t, double> Placing(const Trial& trial) {
  if (!trial.summary) return {trial.error.ok() ? 4 : 3, 0, 0};
  if (trial.Code() == ExitCode::kNoOptimum) return {0, 0, trial.summary->solve_seconds};
  const SolveStatus status = trial.summary->status;
  if (status == SolveStatus::kOptimal || status == SolveStatus::kStationary) {
    return {1, 0, trial.summary->solve_seconds};
  }
  // Where a gap only measures stationarity, the objective says more about a finished run.
  if (status == SolveStatus::kFinished &&
      trial.summary->certificate == CertificateKind::kStationarity)
    return {2, -std::ssize(trial.path) - 1, trial.summary->objective};
  return {2, -std::ssize(trial.path), Distance(*trial.summary)};
}

}  // namespace

std::string_view Trial::Status() const {
  if (summary) return Name(summary->status);
  if (error.ok()) return "skipped";
  if (absl::IsCancelled(error)) return "cancelled";
  return absl::IsInvalidArgument(error) || absl::IsResourceExhausted(error) ? "refused" : "failed";
}

ExitCode Trial::Code() const {
  if (summary) return ExitCodeOf(summary->status);
  return error.ok() ? ExitCode::kStoppedEarly : ExitCodeOf(error);
}

bool Comparison::IsPath() const {
  return absl::c_any_of(trials, [](const Trial& trial) { return trial.path.size() > 1; });
}

absl::StatusOr<Comparison> PlanComparison(const Arguments& arguments) {
  Arguments shared = arguments;
  shared.spec.method = {};
  Comparison comparison;
  NADIR_ASSIGN_OR_RETURN(comparison.spec, CheckedSpec(shared));
  Spec& spec = comparison.spec;
  spec.solver.time_limit = spec.solver.time_limit.value_or(kDefaultSeconds);
  NADIR_ASSIGN_OR_RETURN(const std::vector<std::string> names, ChosenAlgorithms(arguments, spec));
  for (const std::string& name : names) {
    comparison.trials.push_back({.spec = SpecOf(name, spec, arguments.spec)});
  }
  for (const OptionInfo& option : Options()) {
    if (option.IsSet(arguments.spec) && !option.IsSet(spec)) {
      NADIR_RETURN_IF_ERROR(AccountFor(option, arguments.spec, comparison));
    }
  }
  return comparison;
}

void SortBestFirst(std::vector<Trial>& trials) {
  std::stable_sort(trials.begin(), trials.end(),
                   [](const Trial& a, const Trial& b) { return Placing(a) < Placing(b); });
}

}  // namespace nadir::cli
