// Every convex linear model and recovery problem, by every algorithm that fits it, against one
// optimum.
#include <algorithm>
#include <map>

#include "core/types/catalogue.h"
#include "tests/core/solver/reference.h"

namespace nadir::samples {
namespace {

struct Pair {
  std::string problem;
  std::string algorithm;
};

void PrintTo(const Pair& pair, std::ostream* out) { *out << pair.algorithm; }

std::vector<Pair> AllPairs() {
  std::vector<Pair> pairs;
  for (const ProblemInfo& problem : Problems()) {
    if (problem.family != Family::kLinearModel && problem.family != Family::kRecovery) continue;
    for (const std::string_view algorithm : problem.algorithms)
      pairs.push_back({std::string(problem.name), std::string(algorithm)});
  }
  return pairs;
}

// The problem under each convex penalty, and with bounds.
std::vector<Spec> Variants(const ProblemInfo& problem) {
  Spec plain = SpecFor(std::string(problem.name));
  if (problem.name == "l1-ball") plain.recovery.radius = 1;
  if (problem.name == "huber") plain.linear.delta = 1;
  if (problem.name == "quantile") plain.linear.tau = 0.3;
  if (problem.penalties.empty()) return {plain};
  std::vector<Spec> specs;
  for (const std::string_view penalty : problem.penalties) {
    Spec spec = plain;
    spec.linear.penalty = penalty;
    if (penalty != "none") spec.linear.lambda = {0.05};
    if (Obstacle(spec, Demand::kConvex).empty()) specs.push_back(spec);
  }
  specs.push_back(specs.back());
  specs.back().linear.lower = -0.05;
  specs.back().linear.no_intercept = true;
  return specs;
}

// Methods that converge as a power of the iterations get a looser one.
double ToleranceFor(const Pair& pair) {
  const std::map<std::string, double> loose = {
      {"sgd", 1e-2}, {"hogwild", 1e-2}, {"adam", 1e-2}, {"dual-averaging", 1e-2}};
  if (const auto found = loose.find(pair.algorithm); found != loose.end()) return found->second;
  const bool is_piecewise = pair.problem == "lad" || pair.problem == "quantile";
  return is_piecewise && pair.algorithm != "interior-point" ? 1e-4 : 1e-7;
}

class EveryPair : public testing::TestWithParam<Pair> {};

INSTANTIATE_TEST_SUITE_P(Toolbox, EveryPair, testing::ValuesIn(AllPairs()), [](const auto& info) {
  std::string name = info.param.problem + "_by_" + info.param.algorithm;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
});

TEST_P(EveryPair, ReachesTheSameOptimum) {
  const Pair& pair = GetParam();
  const ProblemInfo& problem = *FindProblem(pair.problem);
  const bool is_linear = problem.family == Family::kLinearModel;
  Sample sample =
      Draw(pair.problem, is_linear ? Recipe{.rows = 80} : Recipe{.rows = 12, .columns = 30});
  for (int64_t i = 0; is_linear && i < sample.rows(); ++i)
    sample.weights[i] = static_cast<double>(i % 4) / 2;
  const double tolerance = ToleranceFor(pair);
  for (Spec spec : Variants(problem)) {
    SCOPED_TRACE(std::string(PenaltyName(spec)) + (spec.linear.lower ? " with bounds" : ""));
    spec.solver.tol = 1e-9;
    const double optimum = Solved(spec, sample).summary.objective;
    spec.solver = {.algorithm = pair.algorithm, .tol = tolerance, .max_iterations = 200'000};
    if (std::ranges::count(FittingAlgorithms(spec), pair.algorithm) == 0) {
      const absl::Status refusal = Validate(spec, AsDataset(sample));
      EXPECT_NE(refusal.message().find("can be solved by auto, "), std::string::npos) << refusal;
      continue;
    }
    const Model model = Solved(spec, sample);
    EXPECT_EQ(model.summary.algorithm, pair.algorithm);
    EXPECT_EQ(Name(model.summary.status), "optimal");
    EXPECT_NEAR(model.summary.objective, optimum, (is_linear ? 1.1 : 10) * tolerance * optimum);
    if (!is_linear) continue;
    const double objective = Objective(model.spec, sample, model.MainFit());
    EXPECT_NEAR(objective, model.summary.objective, 1e-9 * optimum);
    EXPECT_GE(model.summary.gap + 1e-12, (objective - optimum) / objective);
  }
}

}  // namespace
}  // namespace nadir::samples
