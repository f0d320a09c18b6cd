// Every smooth loss, penalty, storage and algorithm against the objective's definition.
#include <cmath>

#include "core/types/catalogue.h"
#include "tests/core/solver/reference.h"

namespace nadir::samples {
namespace {

// The model's status, objectives and optimality, by the reference.
void ExpectOptimal(const Model& model, const Sample& sample) {
  const std::string_view penalty = PenaltyName(model.spec);
  const bool is_convex = penalty != "scad" && penalty != "mcp";
  ASSERT_EQ(Name(model.summary.status), is_convex ? "optimal" : "stationary");
  EXPECT_LE(model.summary.gap, *model.spec.solver.tol);
  for (const size_t k : {model.path.size() / 2, model.path.size() - 1}) {
    const Fit& fit = model.path[k];
    EXPECT_NEAR(Objective(model.spec, sample, fit), fit.objective, 1e-9 * fit.objective);
    EXPECT_LE(BestSingleMove(model.spec, sample, fit), is_convex ? fit.gap + 1e-13 : 1e-10);
  }
}

class EveryLoss : public testing::TestWithParam<std::string> {
 protected:
  Spec With(const std::string& penalty, LinearOptions options = {}) const {
    options.penalty = penalty;
    if (penalty != "none" && !options.path) options.lambda = {0.03};
    return SpecFor(GetParam(), options);
  }
};

INSTANTIATE_TEST_SUITE_P(Solver, EveryLoss,
                         testing::Values("least-squares", "huber", "logistic", "multinomial",
                                         "poisson"));

TEST_P(EveryLoss, IsOptimalUnderEveryPenaltyAndOption) {
  Sample sample = Draw(GetParam(), {.rows = 90});
  for (int64_t i = 0; i < sample.rows(); ++i) sample.weights[i] = static_cast<double>(i % 4) / 2;
  const std::vector<LinearOptions> variants = {{},
                                               {.no_intercept = true},
                                               {.no_standardize = true},
                                               {.unpenalized = {"V2", "V5"}},
                                               {.lower = 0},
                                               {.lower = -0.1, .upper = 0.2},
                                               {.lower = 0.01},
                                               {.unpenalized = {"V1", "V2"}, .upper = 0.1}};
  for (const char* penalty : {"none", "l1", "l2", "elastic-net", "scad", "mcp"}) {
    for (size_t v = 0; v < variants.size(); ++v) {
      SCOPED_TRACE(testing::Message() << penalty << ", variant " << v);
      ExpectOptimal(Solved(With(penalty, variants[v]), sample, Layout::kTable), sample);
    }
  }
}

TEST_P(EveryLoss, SolvesPathsOnWideSparseAndPackedData) {
  const std::pair<Recipe, Layout> inputs[] = {
      {{.rows = 50, .columns = 400, .correlation = 0.9}, Layout::kRows},
      {{.rows = 500, .columns = 700, .density = 0.01}, Layout::kSparse},
      {{.rows = 403, .columns = 600, .genotypes = true}, Layout::kGenotypes},
      {{.rows = 4500, .columns = 40, .correlation = 0.99}, Layout::kFloatRows}};
  for (const auto& [recipe, layout] : inputs) {
    const Sample sample = Draw(GetParam(), recipe);
    for (const char* penalty : {"l1", "elastic-net"}) {
      SCOPED_TRACE(testing::Message() << penalty << ", " << recipe.columns << " columns");
      Spec spec = With(penalty, {.path = 12, .lambda_min_ratio = 0.03});
      spec.solver.tol = 1e-7;
      const Model model = Solved(spec, sample, layout);
      ExpectOptimal(model, sample);
      EXPECT_TRUE(model.path[0].indices.empty());
      EXPECT_FALSE(model.path[1].indices.empty());
    }
  }
}

// Nearly as many coefficients as rows, and too many for a Gram matrix of packed columns.
TEST(Solver, SolvesAPathThatNearlyInterpolates) {
  const Sample sample = Draw("lasso", {.rows = 900, .columns = 2000, .genotypes = true});
  Spec spec = SpecFor("lasso", {.path = 4, .lambda_min_ratio = 0.005});
  spec.solver.tol = 1e-7;
  const Model model = Solved(spec, sample, Layout::kGenotypes);
  ExpectOptimal(model, sample);
  EXPECT_GT(model.MainFit().indices.size(), 750);
}

// Coordinate descent must put each of many coefficients exactly on its bound.
TEST(Solver, SolvesABoundedLassoWithManyCoefficients) {
  for (const unsigned seed : {1, 2, 3, 4}) {
    const Sample sample = Draw("lasso", {.rows = 100, .columns = 900, .seed = seed});
    Spec spec = SpecFor("lasso", {.path = 10, .lower = -0.004, .upper = 0.004});
    spec.solver.tol = 1e-6;
    const Model model = Solved(spec, sample);
    ExpectOptimal(model, sample);
    EXPECT_GT(model.MainFit().indices.size(), 300);
  }
}

TEST_P(EveryLoss, SolvesWideRidgePaths) {
  Sample sample = Draw(GetParam(), {.rows = 40, .columns = 300});
  sample.weights[3] = 0;
  sample.weights[4] = 3;
  for (const bool no_intercept : {false, true}) {
    const Spec spec = With("l2", {.path = 5, .no_intercept = no_intercept, .unpenalized = {"V7"}});
    ExpectOptimal(Solved(spec, sample, Layout::kTable), sample);
  }
}

// Somewhere on the path, an unpenalised coefficient has only just left its bound.
TEST_P(EveryLoss, CertifiesAPathThatCrossesABound) {
  const Sample sample = Draw(GetParam(), {.rows = 200});
  Spec spec = With("l2", {.path = 100, .unpenalized = {"V2", "V5"}});
  const Model free = Solved(spec, sample, Layout::kTable);
  spec.linear.lower = Coefficients(free, &free.path[70])[1];
  spec.solver.tol = 1e-6;
  ExpectOptimal(Solved(spec, sample, Layout::kTable), sample);
}

TEST_P(EveryLoss, GivesOneOptimumByEveryAlgorithm) {
  const Sample sample = Draw(GetParam());
  for (const char* penalty : {"none", "l1", "l2"}) {
    Spec spec = With(penalty);
    const double optimum = Solved(spec, sample).summary.objective;
    spec.solver.tol = 1e-7;
    for (const char* name : {"working-set", "prox-newton", "newton", "newton-cg", "fista"}) {
      SCOPED_TRACE(testing::Message() << penalty << " by " << name);
      spec.solver.algorithm = name;
      if (const absl::Status status = Validate(spec, AsDataset(sample)); !status.ok()) {
        EXPECT_STREQ(penalty, "l1");
        EXPECT_NE(status.message().find("fista"), std::string::npos) << status;
        continue;
      }
      const Model model = Solved(spec, sample);
      EXPECT_EQ(model.summary.algorithm, name);
      EXPECT_EQ(Name(model.summary.status), "optimal");
      EXPECT_NEAR(model.summary.objective, optimum, 1e-7 * optimum);
    }
  }
}

TEST_P(EveryLoss, NeverClaimsLessThanItsDistanceFromTheOptimum) {
  const Sample sample = Draw(GetParam(), {.columns = 10, .correlation = 0.8, .noise = 2});
  for (const char* penalty : {"none", "l1", "l2", "elastic-net"}) {
    for (const LinearOptions& options :
         {LinearOptions{}, {.unpenalized = {"V3"}, .lower = -0.05}}) {
      Spec spec = With(penalty, options);
      if (GetParam() == "huber") spec.linear.delta = 1;
      const double optimum = Solved(spec, sample, Layout::kTable).summary.objective;
      for (const char* algorithm : {"auto", "fista", "coordinate"}) {
        for (const int64_t iterations : {1, 2, 4, 9, 30}) {
          spec.solver = {.algorithm = algorithm, .tol = 1e-9, .max_iterations = iterations};
          const Model model = Solved(spec, sample, Layout::kTable);
          const double objective = Objective(model.spec, sample, model.MainFit());
          EXPECT_GE(model.summary.gap + 1e-13, (objective - optimum) / objective)
              << penalty << " by " << algorithm << " after " << iterations;
          EXPECT_LE(model.summary.iterations, iterations);
          EXPECT_TRUE(model.summary.gap <= 1e-9 || model.summary.status == SolveStatus::kLimit);
        }
      }
    }
  }
}

// With orthonormal columns each coefficient is a threshold of its correlation with the response.
TEST(Solver, MatchesTheClosedFormsOnOrthonormalColumns) {
  const Numbers correlations = {0.3, 0.8, -1.4, 2.5};
  Sample sample{.weights = Numbers(16, 1)};
  for (int i = 0; i < 16; ++i) {
    Numbers& row = sample.x.emplace_back();
    double& y = sample.y.emplace_back(7);
    for (int j = 0; j < 4; ++j) y += correlations[j] * row.emplace_back((i >> j & 1) != 0 ? 1 : -1);
  }
  const std::pair<const char*, Numbers> answers[] = {
      {"l1", {0, 0.3, -0.9, 2}},
      {"l2", {0.2, 0.8 / 1.5, -1.4 / 1.5, 2.5 / 1.5}},
      {"elastic-net", {0.04, 0.44, -0.92, 1.8}},
      {"mcp", {0, 0.45, -1.35, 2.5}},
      {"scad", {0, 0.3, -(2.7 * 1.4 - 3.7 * 0.5) / 1.7, 2.5}}};
  for (const auto& [penalty, answer] : answers) {
    const Model model =
        Solved(SpecFor("least-squares", {.penalty = penalty, .lambda = {0.5}}), sample);
    EXPECT_TRUE(Near(Coefficients(model), answer, 1e-7)) << penalty;
    EXPECT_NEAR(model.MainFit().intercept[0], 7, 1e-9);
  }
}

}  // namespace
}  // namespace nadir::samples
