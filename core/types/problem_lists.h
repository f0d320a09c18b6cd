// The parts of Problems(), a file each.
#pragma once

#include "core/types/catalogue.h"

namespace nadir {

using OptionNames = std::vector<std::string_view>;

template <class T>
std::vector<T> operator+(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Those that every problem takes.
inline OptionNames SolverOptionNames() {
  return {"algorithm", "tol", "seed", "max_iterations", "time_limit", "threads", "full_trace"};
}

std::vector<ProblemInfo> LinearProblems();
ProblemInfo DeblurProblem();
ProblemInfo DenoiseProblem();
std::vector<ProblemInfo> LowRankProblems();
ProblemInfo RankingProblem();
ProblemInfo SvmProblem();
ProblemInfo AssimilationProblem();
ProblemInfo RobustPcaProblem();
ProblemInfo GraphicalLassoProblem();
ProblemInfo DictionaryProblem();
inline constexpr int64_t kMostAtoms = 4096;

}  // namespace nadir
