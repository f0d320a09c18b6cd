#include <algorithm>
#include <cmath>
#include <set>

#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

Spec Using(const char* algorithm, Spec spec, MethodOptions method = {}) {
  spec.solver.algorithm = algorithm;
  spec.solver.threads = 2;
  spec.method = std::move(method);
  return spec;
}

Spec Ridge(double lambda) { return SpecFor("ridge", {.lambda = {lambda}}); }

void ExpectOptimum(const Model& model, double optimum) {
  EXPECT_EQ(Name(model.summary.status), "optimal");
  EXPECT_NEAR(model.summary.objective, optimum, 3e-9 * optimum);
}

const MethodOptions kVariants[] = {{},
                                   {.order = "shuffled"},
                                   {.order = "random"},
                                   {.block_size = 4},
                                   {.order = "random", .block_size = 5}};

TEST(Coordinate, SolvesEverySmoothLossInEveryOrderWithBoundsAndWeights) {
  for (const char* problem : {"least-squares", "huber", "logistic", "poisson", "multinomial"}) {
    Sample sample = Draw(problem, {.rows = 150, .columns = 14, .density = 0.25});
    for (size_t i = 0; i < sample.weights.size(); ++i) sample.weights[i] = i % 4;
    const Spec spec = SpecFor(problem, {.penalty = "elastic-net",
                                        .lambda = {0.02},
                                        .unpenalized = {"3"},
                                        .lower = -0.1,
                                        .upper = 0.2});
    const double optimum = Solved(spec, sample, Layout::kSparse).summary.objective;
    for (const MethodOptions& method : kVariants) {
      SCOPED_TRACE(testing::Message() << problem << ", variant " << &method - kVariants);
      ExpectOptimum(Solved(Using("coordinate", spec, method), sample, Layout::kSparse), optimum);
    }
  }
}

TEST(Coordinate, TakesTheSamePassesInEveryLayout) {
  const Sample sample = Draw("ridge", {.rows = 203, .density = 0.3, .genotypes = true});
  for (const bool no_intercept : {false, true}) {
    Spec spec = Using("coordinate", Ridge(0.01), {.block_size = 2});
    spec.linear.no_intercept = no_intercept;
    spec.solver.max_iterations = 2;
    const Numbers dense = Coefficients(Solved(spec, sample));
    for (const Layout layout : {Layout::kFloatRows, Layout::kSparse, Layout::kGenotypes})
      EXPECT_TRUE(Near(Coefficients(Solved(spec, sample, layout)), dense, 1e-5));
  }
}

TEST(Coordinate, FindsTheStationaryPointsOfScadAndMcp) {
  for (const char* problem : {"least-squares", "logistic"}) {
    const Sample sample = Draw(problem, {.rows = 200, .columns = 12, .correlation = 0.2});
    for (const char* penalty : {"scad", "mcp"}) {
      const Spec spec = SpecFor(problem, {.penalty = penalty, .lambda = {0.05}, .gamma = 12});
      const Numbers wanted = Coefficients(Solved(spec, sample));
      for (const MethodOptions& method : kVariants) {
        const Model model = Solved(Using("coordinate", spec, method), sample);
        EXPECT_EQ(Name(model.summary.status), "stationary");
        EXPECT_TRUE(Near(Coefficients(model), wanted, 1e-6)) << problem << " " << penalty;
      }
    }
  }
}

// With unit columns and ridge weight lambda, mu / L_max is at least lambda / (1 + lambda). A random
// step then lowers the expected error by that share over p (Nesterov), and a pass by exp of it.
TEST(Coordinate, FallsAtNesterovsLinearRate) {
  constexpr double kLambda = 0.25;
  constexpr int kSeeds = 20;
  const Sample sample = Draw("ridge", {.rows = 25, .columns = 40, .correlation = 0.9});
  const double optimum = Solved(Ridge(kLambda), sample).summary.objective;
  const double first = Solved(Ridge(1e12), sample).summary.objective - optimum;
  for (const int passes : {2, 8, 32}) {
    Spec spec = Using("coordinate", Ridge(kLambda), {.order = "random"});
    spec.solver.tol = 1e-14;
    spec.solver.max_iterations = passes;
    double mean = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      spec.solver.seed = seed;
      mean += (Solved(spec, sample).summary.objective - optimum) / kSeeds;
    }
    EXPECT_LE(mean, first * std::exp(-passes * kLambda / (1 + kLambda))) << passes;
  }
}

TEST(Coordinate, NeedsFewerPassesWithLargerBlocks) {
  const Sample sample = Draw("lasso", {.rows = 100, .columns = 16, .correlation = 0.97});
  const auto passes = [&](int64_t size) {
    const Spec spec = SpecFor("lasso", {.lambda = {0.001}});
    return Solved(Using("coordinate", spec, {.block_size = size}), sample).summary.iterations;
  };
  EXPECT_LT(2 * passes(8), passes(1));
  EXPECT_LE(passes(512), 10);
  EXPECT_FALSE(
      Validate(Using("coordinate", Ridge(1), {.block_size = 513}), AsDataset(sample)).ok());
}

TEST(Coordinate, GivesTheSameBitsForOneSeedAndOthersForAnother) {
  const Sample sample = Draw("ridge", {.rows = 2000, .columns = 200, .density = 0.3});
  const Dataset dataset = AsDataset(sample, Layout::kSparse);
  std::set<Numbers> answers;
  for (const MethodOptions& method : kVariants) {
    Spec spec = Using("coordinate", Ridge(0.1), method);
    spec.solver.max_iterations = 2;
    for (const int seed : {1, 1, 2}) {
      spec.solver.seed = seed;
      answers.insert(Coefficients(Solved(spec, dataset)));
    }
  }
  EXPECT_EQ(answers.size(), 8U);  // The two cyclic variants take no seed.
}

TEST(Coordinate, CopesWithAResponseBeyondTheRangeOfFloats) {
  for (const double scale : {1e-60, 1e60}) {
    Sample sample = Draw("ridge");
    for (double& y : sample.y) y *= scale;
    ExpectOptimum(Solved(Using("coordinate", Ridge(0.1)), sample),
                  Solved(Ridge(0.1), sample).summary.objective);
  }
}

// Large enough for two threads, and so nearly full and alike that they meet all the time.
TEST(AsyncCoordinate, NeverRisesOnCorrelatedColumns) {
  for (const char* problem : {"least-squares", "logistic"}) {
    Sample sample = Draw(problem, {.rows = 3000, .columns = 100, .correlation = 0.995});
    for (size_t i = 0; i < sample.x.size(); ++i) {
      if (i % 4 != 0) std::fill(sample.x[i].begin(), sample.x[i].end(), 0);
    }
    const Spec spec = SpecFor(problem, {.penalty = "elastic-net", .lambda = {0.1}});
    for (const Layout layout : {Layout::kSparse, Layout::kRows}) {
      const Dataset dataset = AsDataset(sample, layout);
      const double optimum = Solved(spec, dataset).summary.objective;
      for (const char* order : {"cyclic", "random"}) {
        const Model model = Solved(Using("async-coordinate", spec, {.order = order}), dataset);
        ExpectOptimum(model, optimum);
        for (size_t k = 1; k < model.trace.size(); ++k)
          EXPECT_LE(model.trace[k].objective, model.trace[k - 1].objective * (1 + 1e-12));
      }
    }
  }
}

}  // namespace
}  // namespace nadir::samples
