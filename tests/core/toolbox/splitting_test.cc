// The splitting methods as a user meets them.
#include <algorithm>
#include <cmath>
#include <map>

#include "core/types/catalogue.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

class SplittingMethod : public testing::TestWithParam<std::string> {
 protected:
  static bool Fits(const Spec& spec) {
    return std::ranges::count(FittingAlgorithms(spec), GetParam()) > 0;
  }
  static Spec ByIt(Spec spec, double tolerance = 1e-7) {
    spec.solver = {.algorithm = GetParam(), .tol = tolerance};
    return spec;
  }
  // Returns its model, whose objective is that of the default algorithm.
  static Model ExpectOptimal(const Spec& spec, const Dataset& dataset) {
    Model model = Solved(ByIt(spec), dataset);
    const double optimum = Solved(spec, dataset).summary.objective;
    EXPECT_EQ(Name(model.summary.status), "optimal") << spec.problem;
    EXPECT_NEAR(model.summary.objective, optimum, 3e-6 * optimum) << spec.problem;
    return model;
  }
};

INSTANTIATE_TEST_SUITE_P(Toolbox, SplittingMethod,
                         testing::Values("augmented-lagrangian", "admm", "symmetric-admm",
                                         "alternating-linearization", "primal-dual"),
                         [](auto info) {
                           std::ranges::replace(info.param, '-', '_');
                           return info.param;
                         });

TEST_P(SplittingMethod, NeverClaimsAGapBelowTheTrueDistance) {
  for (const std::string problem : {"lasso", "quantile", "logistic"}) {
    const Spec spec = SpecFor(problem, {.penalty = "l1", .lambda = {0.03}, .lower = -0.1});
    if (!Fits(spec)) continue;
    const Dataset dataset = AsDataset(Draw(problem));
    const double optimum = Solved(spec, dataset).summary.objective;
    Spec limited = ByIt(spec, 1e-9);
    for (int64_t limit = 1; limit <= 40; ++limit) {
      limited.solver.max_iterations = limit;
      const Model model = Solved(limited, dataset);
      EXPECT_GE(model.summary.gap + 1e-12, 1 - optimum / model.summary.objective) << limit;
      EXPECT_GE(std::ranges::min(Coefficients(model)), -0.1) << limit;
      for (const TracePoint& point : model.trace) EXPECT_GE(point.objective, optimum * (1 - 2e-9));
    }
  }
}

TEST_P(SplittingMethod, GivesExactZerosAndBoundsOnBadlyScaledData) {
  for (const std::string problem : {"lasso", "lad"}) {
    const Spec spec =
        SpecFor(problem, {.penalty = "l1", .lambda = {0.05}, .no_standardize = true, .upper = 3});
    if (!Fits(spec)) continue;
    Sample sample = Draw(problem, {.rows = 61});
    const Numbers units = {1e5, 1e-9, 0.7, 1e3, 1e-7, 1e4};
    for (int i = 0; i < 61; ++i) {
      for (int j = 0; j < 6; ++j) sample.x[i][j] *= units[j];
      sample.y[i] *= 1e3;
    }
    const Numbers x = Coefficients(ExpectOptimal(spec, AsDataset(sample)));
    EXPECT_EQ(x[1], 0);
    EXPECT_EQ(x[2], 3);
    EXPECT_EQ(x[4], 0);
  }
}

TEST_P(SplittingMethod, FollowsAPathOnWideData) {
  const Spec spec = SpecFor("lasso", {.path = 6});
  const Dataset dataset = AsDataset(Draw("lasso", {.rows = 20, .columns = 50}));
  const Model model = Solved(ByIt(spec), dataset);
  const Model exact = Solved(spec, dataset);
  EXPECT_EQ(Name(model.summary.status), "optimal");
  for (size_t k = 0; k < 6; ++k) EXPECT_EQ(model.path[k].indices, exact.path[k].indices) << k;
  EXPECT_EQ(Solved(ByIt(spec), dataset).path.back().values, model.path.back().values);
}

// Too large and sparse to be worth factoring.
TEST_P(SplittingMethod, SolvesSparseDataByConjugateGradients) {
  const Dataset dataset =
      AsDataset(Draw("lasso", {.rows = 1500, .columns = 1200, .density = 0.001}), Layout::kSparse);
  ExpectOptimal(SpecFor("elastic-net", {.lambda = {0.05}}), dataset);
}

TEST_P(SplittingMethod, MeetsANoiseLevelAndProvesInfeasibility) {
  Spec spec = SpecFor("basis-pursuit");
  if (!Fits(spec)) return;
  spec.recovery.epsilon = 0.5;
  ExpectOptimal(spec, AsDataset(Draw("lasso", {.rows = 15, .columns = 40})));
  for (const Spec& impossible : {spec, SpecFor("linear-system")})
    EXPECT_EQ(Name(Solved(ByIt(impossible), Draw("lasso")).summary.status), "infeasible");
}

TEST_P(SplittingMethod, FindsSeparatedClassesUnbounded) {
  const Model model = Solved(ByIt(SpecFor("logistic")), Draw("logistic", {.noise = 0}));
  EXPECT_EQ(Name(model.summary.status), "unbounded");
  // A column that separates only some rows, which the iterates follow slowly.
  Sample partly = Draw("logistic", {.noise = 3});
  for (int i = 0; i < 60; ++i) partly.x[i][0] = i % 5 == 0 ? partly.y[i] : 0;
  EXPECT_EQ(Name(Solved(ByIt(SpecFor("logistic")), partly).summary.status), "unbounded");
}

TEST_P(SplittingMethod, SolvesAProblemWithNothingToFit) {
  for (const std::string problem : {"lasso", "lad", "l1-ball", "basis-pursuit", "linear-system"}) {
    Spec spec = SpecFor(problem);
    if (problem == "l1-ball") spec.recovery.radius = 0;
    if (!Fits(spec)) continue;
    Sample sample = Draw(problem, {.rows = 5, .columns = 2});
    std::ranges::fill(sample.y, 0);
    EXPECT_EQ(Name(Solved(ByIt(spec), sample).summary.status), "optimal") << problem;
  }
}

TEST_P(SplittingMethod, HeedsEachOfItsOptions) {
  const Dataset dataset = AsDataset(Draw("lasso", {.correlation = 0.95}));
  const auto trace = [&](const MethodOptions& method) {
    Spec spec = ByIt(SpecFor("lasso", {.lambda = {0.01}}));
    spec.solver.full_trace = true;
    spec.method = method;
    const Model model = Solved(spec, dataset);
    EXPECT_EQ(Name(model.summary.status), "optimal");
    Numbers objectives;
    for (const TracePoint& point : model.trace) objectives.push_back(point.objective);
    return objectives;
  };
  const std::map<std::string_view, MethodOptions> settings = {{"rho", {.rho = 0.3}},
                                                              {"fixed_rho", {.fixed_rho = true}},
                                                              {"relaxation", {.relaxation = 0.8}},
                                                              {"step", {.step = 0.01}}};
  for (const std::string_view option : FindAlgorithm(GetParam())->options)
    EXPECT_NE(trace(settings.at(option)), trace({})) << option;
}

// Every coefficient is in use and far from 0, which drives the penalty of ADMM very low.
TEST_P(SplittingMethod, ReachesATightToleranceAtASmallLambda) {
  Sample sample = Draw("lasso", {.correlation = 0.99});
  for (double& y : sample.y) y *= 100;
  const Spec spec = SpecFor("lasso", {.lambda = {1e-3}, .no_intercept = true});
  EXPECT_EQ(Name(Solved(ByIt(spec, 1e-9), sample).summary.status), "optimal");
}

TEST(Splitting, SettingsThatDivergeAreReportedWithTheBestPoint) {
  Spec symmetric = SpecFor("ridge", {.lambda = {0.1}});
  Spec primal_dual = symmetric;
  symmetric.solver.algorithm = "symmetric-admm";
  symmetric.method = {.rho = 0.01, .fixed_rho = true, .relaxation = 2};
  primal_dual.solver.algorithm = "primal-dual";
  primal_dual.method = {.step = 10, .rho = 10};
  for (const Spec& spec : {symmetric, primal_dual}) {
    const Model model = Solved(spec, Draw("ridge"));
    EXPECT_EQ(Name(model.summary.status), "limit");
    EXPECT_TRUE(HasNote(model, "diverged"));
    EXPECT_TRUE(std::isfinite(model.summary.objective));
  }
}

}  // namespace
}  // namespace nadir::samples
