// `nadir problems`: the catalogue.
#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "client/cli/algorithm_list.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/layout.h"
#include "core/types/catalogue.h"

namespace nadir::cli {
namespace {

constexpr size_t kValueColumn = 14;

std::string Field(std::string_view label, std::string_view value) {
  return Definition(label, value, kValueColumn);
}

std::string Describe(const ProblemInfo& problem) {
  std::string text = fmt::format("{}: {}\n", problem.name, problem.summary);
  text += Field("minimise", problem.objective);
  if (!problem.penalties.empty()) {
    std::vector<std::string> penalties(problem.penalties.begin(), problem.penalties.end());
    penalties.front() += " (default)";
    text += Field("penalties", fmt::to_string(fmt::join(penalties, ", ")));
  }
  std::vector<std::string> flags;
  for (const OptionInfo& option : Options()) {
    if (option.group != "method" && absl::c_linear_search(problem.options, option.name))
      flags.push_back(option.Flag());
  }
  text += Field("options", fmt::to_string(fmt::join(flags, " ")));
  return text + Field("algorithms", fmt::format("auto, {}", fmt::join(problem.algorithms, ", ")));
}

// Whether any of the problems has `name` in that list.
bool AnyHas(std::span<const ProblemInfo> problems, std::vector<std::string_view> ProblemInfo::*list,
            std::string_view name) {
  return absl::c_any_of(problems, [&](const ProblemInfo& problem) {
    return absl::c_linear_search(problem.*list, name);
  });
}

std::string AlgorithmSections(std::span<const ProblemInfo> problems) {
  std::vector<std::string_view> names;
  for (const AlgorithmInfo& algorithm : Algorithms()) {
    if (AnyHas(problems, &ProblemInfo::algorithms, algorithm.name)) names.push_back(algorithm.name);
  }
  std::string settings;
  for (const OptionInfo& option : Options()) {
    if (option.group != "method" || !AnyHas(problems, &ProblemInfo::options, option.name)) continue;
    std::string help(option.help);
    if (!option.choices.empty()) help += fmt::format(": {}", fmt::join(option.choices, " | "));
    settings += Definition(fmt::format("{} {}", option.Flag(), option.value_name), help);
  }
  return fmt::format("Algorithms, with their settings\n{}{}{}",
                     AlgorithmList(names, problems.size() == 1 ? problems.data() : nullptr),
                     settings.empty() ? "" : "\nSettings of a named algorithm\n", settings);
}

}  // namespace

Outcome RunProblems(const Arguments& arguments) {
  std::span<const ProblemInfo> problems = Problems();
  if (arguments.problem) {
    const ProblemInfo* problem = FindProblem(*arguments.problem);
    if (problem == nullptr) return CheckSpec({.problem = *arguments.problem});
    problems = {problem, 1};
  }
  if (arguments.json) return Succeed(ProblemsJson(problems));
  std::string text =
      "A row a has the prediction z = a.x + c and the response y; s_j is column j's standard "
      "deviation.\n\n";
  for (const ProblemInfo& problem : problems) text += Describe(problem) + '\n';
  return Succeed(text + AlgorithmSections(problems) +
                 "\n`nadir solve PROBLEM --help` explains a problem's options, and `nadir compare` "
                 "races its algorithms.\n");
}

}  // namespace nadir::cli
