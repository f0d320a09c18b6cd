// Problems large enough for the methods that small ones never reach.
#include <algorithm>
#include <cmath>

#include "core/types/catalogue.h"
#include "tests/core/solver/reference.h"

namespace nadir::samples {
namespace {

// Its objective is the reference's, and no further above Newton's method's than its gap says.
void ExpectAsNewton(const Model& model, const Sample& sample, const Dataset& dataset) {
  ASSERT_EQ(Name(model.summary.status), "optimal");
  Spec spec = model.spec;
  spec.solver.algorithm = "newton";
  spec.solver.tol = 1e-10;
  const Model exact = Solved(spec, dataset);
  const Fit& fit = model.path.back();
  EXPECT_NEAR(Objective(model.spec, sample, fit), fit.objective, 1e-9 * fit.objective);
  EXPECT_LE(fit.objective * (1 - fit.gap - 1e-12), exact.path.back().objective);
}

Sample WithWeights(Sample sample) {
  for (int64_t i = 0; i < sample.rows(); ++i) sample.weights[i] = static_cast<double>(i % 4) / 2;
  return sample;
}

class LargeSmoothLoss : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Solver, LargeSmoothLoss,
                         testing::Values("huber", "logistic", "multinomial", "poisson"));

TEST_P(LargeSmoothLoss, IsOptimalInEveryLayout) {
  Sample sample = WithWeights(Draw(GetParam(), {.rows = 5003, .columns = 43}));
  for (Numbers& row : sample.x) row[7] = 2;
  const std::pair<Layout, LinearOptions> cases[] = {
      {Layout::kRows, {.penalty = "none"}},
      {Layout::kFloatRows, {.penalty = "l2", .lambda = {1e-3}, .no_intercept = true}},
      {Layout::kColumns, {.penalty = "l2", .lambda = {1, 0.5, 1e-4, 0}}},
      {Layout::kTable, {.penalty = "l2", .lambda = {0.1}, .unpenalized = {"V2", "V5"}}}};
  for (const auto& [layout, options] : cases) {
    SCOPED_TRACE(static_cast<int>(layout));
    Spec spec = SpecFor(GetParam(), options);
    if (GetParam() == "huber") spec.linear.delta = 1;
    spec.solver.tol.reset();
    const Dataset dataset = AsDataset(sample, layout);
    const Model model = Solved(spec, dataset);
    ExpectAsNewton(model, sample, dataset);
    EXPECT_LE(model.path[0].iterations, 4);
  }
}

TEST_P(LargeSmoothLoss, IsOptimalOnSparseData) {
  Sample sample = WithWeights(Draw(GetParam(), {.rows = 7001, .columns = 120, .density = 0.27}));
  for (int64_t i = 0; i < sample.rows(); ++i) sample.x[i][9] = static_cast<double>(2000 + i % 7);
  const Dataset dataset = AsDataset(sample, Layout::kSparse);
  ExpectAsNewton(Solved(SpecFor(GetParam(), {.penalty = "l2", .lambda = {0.01}}), dataset), sample,
                 dataset);
}

TEST(LargeFit, TakesManyClasses) {
  Sample sample = Draw("least-squares", {.rows = 900, .columns = 90, .density = 0.3});
  for (double& y : sample.y) y = std::clamp(std::floor(3 * y - 4), 0.0, 10.0);
  Spec spec = SpecFor("multinomial", {.penalty = "l2", .lambda = {0.1}});
  spec.solver.tol.reset();
  for (const Layout layout : {Layout::kRows, Layout::kSparse}) {
    const Dataset dataset = AsDataset(sample, layout);
    const Model model = Solved(spec, dataset);
    ExpectAsNewton(model, sample, dataset);
    EXPECT_LE(model.summary.iterations, 3);
  }
}

TEST(LargeFit, GoesBeyondSinglePrecision) {
  Sample sample = Draw("poisson", {.rows = 5003, .columns = 43});
  for (Numbers& row : sample.x) {
    row[0] *= 1e60;
    row[1] = 1e9 + row[1];
    row[6] = row[5] + 1e-6 * row[6];
  }
  sample.x[11][2] = 1e100;
  sample.weights[11] = 0;
  Spec spec = SpecFor("poisson", {.penalty = "l2", .lambda = {1e-9}});
  spec.solver.tol = 1e-11;
  EXPECT_EQ(Name(Solved(spec, sample).summary.status), "optimal");
}

TEST_P(LargeSmoothLoss, LeavesSinglePrecisionWhenColumnsAreNearlyDependent) {
  Sample sample = Draw(GetParam(), {.rows = 5003, .columns = 43});
  for (Numbers& row : sample.x) {
    for (size_t j = 1; j < row.size(); ++j) row[j] = row[0] + 1e-4 * row[j];
  }
  Spec spec = SpecFor(GetParam());
  if (GetParam() == "huber") spec.linear.delta = 1;
  spec.solver.tol.reset();
  const Dataset dataset = AsDataset(sample, Layout::kRows);
  const Model model = Solved(spec, dataset);
  ExpectAsNewton(model, sample, dataset);
  EXPECT_LE(model.summary.iterations, 35);
}

TEST(LargeFit, FindsSeparation) {
  const Sample separable = Draw("logistic", {.rows = 5003, .columns = 43, .noise = 0});
  Sample tied = Draw("logistic", {.rows = 5003, .columns = 43});
  for (int64_t i = 0; i < tied.rows(); ++i) tied.x[i][20] = i < 9 ? tied.y[i] : 0;
  for (const Sample& sample : {separable, tied})
    EXPECT_EQ(Name(Solved(SpecFor("logistic"), sample).summary.status), "unbounded");
}

// As a rare word's coefficient may be, after a long step: its rows then have no curvature.
TEST(LargeFit, RecoversFromRowsThatAreFarOnTheWrongSide) {
  const Sample sample = Draw("logistic", {.rows = 800, .columns = 900, .density = 0.005});
  const Dataset dataset = AsDataset(sample, Layout::kSparse);
  Spec spec = SpecFor("logistic", {.penalty = "l1", .lambda = {1e-5}, .no_standardize = true});
  spec.solver.tol.reset();
  Model start = Solved(spec, dataset);
  const double optimum = start.summary.objective;
  start.path[0].values[start.path[0].values.size() / 2] *= -10;
  const Model model = Solved(spec, dataset, {.warm_start = &start});
  EXPECT_EQ(Name(model.summary.status), "optimal");
  EXPECT_NEAR(model.summary.objective, optimum, 1e-6 * optimum);
}

TEST(LargeFit, FactorsSparseDataAsDense) {
  Sample sample = WithWeights(Draw("ridge", {.rows = 1500, .columns = 450, .density = 0.05}));
  for (int64_t i = 0; i < sample.rows(); ++i) sample.x[i][9] = static_cast<double>(2000 + i % 7);
  const Model sparse = Solved(SpecFor("least-squares"), sample, Layout::kSparse);
  EXPECT_EQ(Name(sparse.summary.status), "optimal");
  EXPECT_TRUE(
      Near(Coefficients(sparse), Coefficients(Solved(SpecFor("least-squares"), sample)), 1e-9));
}

TEST(LargeFit, ScoutsForTheColumnsOfASparseQuantileFit) {
  const Sample sample = Draw("lad", {.rows = 1100, .columns = 1500, .density = 0.01});
  Spec spec = SpecFor("quantile", {.penalty = "l1", .lambda = {4e-3}, .tau = 0.4});
  spec.solver.tol.reset();
  const Model model = Solved(spec, sample, Layout::kSparse);
  EXPECT_EQ(Name(model.summary.status), "optimal");
  EXPECT_GT(model.path[0].indices.size(), 500);
  EXPECT_NEAR(Objective(model.spec, sample, model.path[0]), model.summary.objective, 1e-9);
}

TEST(LargeFit, HasTheAreaUnderTheCurveOfItsScores) {
  Sample sample = Draw("logistic", {.rows = 3000, .columns = 1});
  // Ties, values that differ in their last digits, and one far from the rest.
  for (int64_t i = 0; i < sample.rows(); ++i)
    sample.x[i][0] = std::round(40 * sample.x[i][0]) + 1e-9 * static_cast<double>(i % 3);
  sample.x[0][0] = sample.y[0] == 1 ? 1e5 : -1e5;
  double area = 0;
  double pairs = 0;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    for (int64_t k = 0; sample.y[i] == 1 && k < sample.rows(); ++k) {
      if (sample.y[k] == 1) continue;
      area += sample.x[i][0] == sample.x[k][0] ? 0.5 : sample.x[i][0] > sample.x[k][0];
      ++pairs;
    }
  }
  const std::vector<Score> scores = Solved(SpecFor("logistic"), sample).scores;
  const auto auc = std::find_if(scores.begin(), scores.end(),
                                [](const Score& score) { return score.measure == "auc"; });
  ASSERT_NE(auc, scores.end());
  EXPECT_NEAR(auc->value, area / pairs, 1e-12);
}

}  // namespace
}  // namespace nadir::samples
