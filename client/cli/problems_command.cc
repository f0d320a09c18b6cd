// `nadir problems`: the catalogue.
#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <algorithm>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/layout.h"
#include "core/types/catalogue.h"

namespace nadir::cli {
namespace {

constexpr size_t kValueColumn = 14;

std::string Field(std::string_view label, std::string_view value) {
  return fmt::format("  {:<{}}{}\n", label, kValueColumn - 2,
                     Wrap(value, kPageWidth - kValueColumn, std::string(kValueColumn, ' ')));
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
    if (absl::c_linear_search(problem.options, option.name)) flags.push_back(option.Flag());
  }
  text += Field("options", fmt::to_string(fmt::join(flags, " ")));
  return text + Field("algorithms", fmt::format("auto, {}", fmt::join(problem.algorithms, ", ")));
}

std::string AlgorithmTable(std::span<const ProblemInfo> problems) {
  TextTable table("<<");
  table.AddRow({"auto", "The fastest for the input"});
  for (const AlgorithmInfo& algorithm : Algorithms()) {
    const auto uses = [&](const ProblemInfo& p) {
      return absl::c_linear_search(p.algorithms, algorithm.name);
    };
    if (std::any_of(problems.begin(), problems.end(), uses)) {
      table.AddRow({std::string(algorithm.name), std::string(algorithm.summary)});
    }
  }
  return table.Render("  ");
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
  return Succeed(text + "Algorithms\n" + AlgorithmTable(problems) +
                 "\n`nadir solve PROBLEM --help` explains a problem's options.\n");
}

}  // namespace nadir::cli
