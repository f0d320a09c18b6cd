#include "client/cli/help.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/cli/algorithm_list.h"
#include "client/cli/layout.h"

namespace nadir::cli {
namespace {

bool IsPositional(const Parameter& parameter) { return !parameter.name.starts_with('-'); }

bool Applies(const Parameter& parameter, const ProblemInfo* problem) {
  if (problem == nullptr) return true;
  if (parameter.option == nullptr) return parameter.name != "PROBLEM";
  return problem->Takes(parameter.option->name);
}

std::string Entry(const Parameter& parameter, const ProblemInfo* problem) {
  std::vector<std::string_view> choices = parameter.choices;
  if (problem != nullptr && parameter.name == "--penalty") choices = problem->penalties;
  const bool has_own_help = problem != nullptr && parameter.option != nullptr &&
                            problem->help.contains(parameter.option->name);
  std::string help(has_own_help ? HelpFor(problem, *parameter.option) : parameter.help);
  if (parameter.name.starts_with("--algorithm")) {
    help += problem != nullptr ? "; see below" : "; `nadir problems` lists them";
  }
  if (!choices.empty()) help += fmt::format(": {}", fmt::join(choices, " | "));
  return Definition(fmt::format("{} {}", parameter.name, parameter.value_name), help);
}

std::string Usage(const Command& command, const std::string& path, const ProblemInfo* problem) {
  std::string usage = "Usage: " + path;
  if (!command.subcommands.empty()) usage += " COMMAND";
  for (const Parameter& parameter : command.parameters) {
    if (!Applies(parameter, problem) && IsPositional(parameter)) {
      usage += fmt::format(" {}", problem->name);
    } else if (IsPositional(parameter)) {
      usage += parameter.required ? ' ' + parameter.name : " [" + parameter.name + ']';
    } else if (parameter.required) {
      const std::string shortest = parameter.name.substr(0, parameter.name.find(','));
      usage += fmt::format(" {} {}", shortest, parameter.value_name);
    }
  }
  return usage + " [options]\n";
}

// The parameters under their headings, in the order in which those first appear.
std::string Sections(const Command& command, const ProblemInfo* problem) {
  std::vector<std::pair<std::string_view, std::string>> sections;
  for (const Parameter& parameter : command.parameters) {
    if (!Applies(parameter, problem)) continue;
    const std::string_view heading = IsPositional(parameter) ? "Arguments" : parameter.heading;
    auto section = std::find_if(sections.begin(), sections.end(),
                                [&](const auto& other) { return other.first == heading; });
    if (section == sections.end()) section = sections.emplace(section, heading, "");
    section->second += Entry(parameter, problem);
  }
  std::string text;
  for (const auto& [heading, entries] : sections) {
    text += fmt::format("\n{}:\n{}", heading, entries);
  }
  return text;
}

std::string ProblemExample(const Command& command, const std::string& path,
                           const ProblemInfo& problem) {
  std::string example = fmt::format("{} {} ", path, problem.name);
  if (!problem.example.empty()) return example.append(problem.example);
  example += "data.csv --target y";
  if (problem.penalties.front() == "none") example += " --penalty l1";
  return example + (command.run == RunCompare ? " --lambda 0.01 --plot race.svg" : " --cv 10");
}

}  // namespace

std::string Help(const Command& command, const std::string& path, const ProblemInfo* problem) {
  std::string text = fmt::format("{}.\n\n{}", command.summary, Usage(command, path, problem));
  if (problem != nullptr) {
    text += fmt::format("\n{}: minimise {}\n", problem->summary, problem->objective);
  } else if (!command.details.empty()) {
    text += fmt::format("\n{}\n", Wrap(command.details, kPageWidth));
  }
  if (!command.subcommands.empty()) text += "\nCommands:\n";
  for (const Command& subcommand : command.subcommands) {
    text += fmt::format("  {:<10}{}\n", subcommand.name, subcommand.summary);
  }
  text += Sections(command, problem);
  if (problem != nullptr) {
    return fmt::format("{}\nAlgorithms, with their settings:\n{}\nExample:\n  {}\n", text,
                       AlgorithmList(problem->algorithms, problem),
                       ProblemExample(command, path, *problem));
  }
  return text + fmt::format("\nExample{}:\n  {}\n", command.examples.size() > 1 ? "s" : "",
                            fmt::join(command.examples, "\n  "));
}

}  // namespace nadir::cli
