#include "client/cli/algorithm_list.h"

#include <fmt/format.h>

#include <vector>

#include "client/cli/layout.h"
#include "core/types/catalogue.h"

namespace nadir::cli {
namespace {

std::string Settings(const AlgorithmInfo& algorithm, const ProblemInfo* problem) {
  std::vector<std::string> flags;
  for (const OptionInfo& option : Options()) {
    if (option.group != "method" || !Applies(option, algorithm.name)) continue;
    if (problem != nullptr && !problem->Takes(option.name)) continue;
    flags.push_back(option.Flag());
    if (option.name == "step_rule")
      flags.back() += fmt::format(" {}", fmt::join(algorithm.step_rules, "|"));
  }
  return fmt::to_string(fmt::join(flags, " "));
}

}  // namespace

std::string AlgorithmList(std::span<const std::string_view> names, const ProblemInfo* problem) {
  std::string text = Definition("auto", "The fastest for the input (default)");
  bool marks_smooth = false;
  bool marks_convex = false;
  for (const std::string_view name : names) {
    const AlgorithmInfo& algorithm = *FindAlgorithm(name);
    const bool smooth = algorithm.demand == Demand::kDifferentiable;
    const bool convex = algorithm.demand == Demand::kConvex;
    marks_smooth |= smooth;
    marks_convex |= convex;
    text += Definition(name, fmt::format("{}{}", algorithm.summary,
                                         smooth   ? " [smooth]"
                                         : convex ? " [convex]"
                                                  : ""));
    if (const std::string settings = Settings(algorithm, problem); !settings.empty()) {
      text += Definition("", settings);
    }
  }
  if (marks_smooth || marks_convex) text += '\n';
  if (marks_smooth) text += "  [smooth] takes no bounds, and no penalty but l2.\n";
  if (marks_convex) text += "  [convex] takes neither scad nor mcp.\n";
  return text;
}

}  // namespace nadir::cli
