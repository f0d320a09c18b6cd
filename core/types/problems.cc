// The catalogue's problems.
#include <absl/algorithm/container.h>

#include "core/types/problem_lists.h"
#include "core/types/problems_network.h"

namespace nadir {
namespace {

std::vector<ProblemInfo> ListProblems() {
  std::vector<ProblemInfo> all = LinearProblems();
  all.push_back(SvmProblem());
  all.push_back(RankingProblem());
  all.push_back(AssimilationProblem());
  all.push_back(RobustPcaProblem());
  all.insert(all.end(), {DenoiseProblem(), DeblurProblem()});
  all.push_back(GraphicalLassoProblem());
  all = all + LowRankProblems();
  all.push_back(NetworkProblem());
  all.push_back(AutoencoderProblem());
  all.push_back(DictionaryProblem());
  return all;
}

// Gives each problem the algorithms that take one of its forms, and their settings, unless it names
// its own.
std::vector<ProblemInfo> WithAlgorithms(std::vector<ProblemInfo> problems) {
  for (ProblemInfo& problem : problems) {
    const bool names_own = !problem.algorithms.empty();
    for (const AlgorithmInfo& algorithm : Algorithms()) {
      if (!names_own &&
          absl::c_find_first_of(problem.forms, algorithm.forms) != problem.forms.end())
        problem.algorithms.push_back(algorithm.name);
    }
    const auto is_setting = [](std::string_view name) {
      return FindOption(name)->group == "method";
    };
    if (absl::c_any_of(problem.options, is_setting)) continue;
    for (const OptionInfo& option : Options()) {
      const auto takes = [&](std::string_view name) { return Applies(option, name); };
      if (option.group == "method" && absl::c_any_of(problem.algorithms, takes))
        problem.options.push_back(option.name);
    }
  }
  return problems;
}

}  // namespace

std::span<const ProblemInfo> Problems() {
  static const std::vector<ProblemInfo> kProblems = WithAlgorithms(ListProblems());
  return kProblems;
}

bool ProblemInfo::Takes(std::string_view option) const {
  return absl::c_linear_search(options, option);
}

double Tolerance(const Spec& spec) {
  const ProblemInfo* problem = FindProblem(spec.problem);
  return spec.solver.tol.value_or(problem != nullptr ? problem->tolerance : kDefaultTolerance);
}

ResponseKind ResponseOf(const Spec& spec) {
  const ProblemInfo& problem = *FindProblem(spec.problem);
  return problem.response_for != nullptr ? problem.response_for(spec) : problem.response;
}

const ProblemInfo* FindProblem(std::string_view name) {
  for (const ProblemInfo& problem : Problems()) {
    if (problem.name == name) return &problem;
  }
  return nullptr;
}

}  // namespace nadir
