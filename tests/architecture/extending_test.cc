// The examples of docs/extending.md, built into the core and used through its entry points.
#include <cmath>

#include "core/api/export.h"
#include "core/types/catalogue.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

Numbers TrendOf(const Model& model) {
  const std::span<const double> trend = model.MainFit().annex.Find("trend")->As<double>();
  return {trend.begin(), trend.end()};
}

Spec TrendSpec() {
  return {.problem = "trend",
          .data = {.target = "y"},
          .linear = {.lambda = {5}},
          .solver = {.tol = 1e-12}};
}

TEST(ExampleLoss, EveryAlgorithmZeroesTheGradient) {
  const Sample sample = Draw("least-squares");
  Spec spec = SpecFor("expectile", {.tau = 0.8});
  for (const char* algorithm : {"auto", "saga", "admm", "barzilai-borwein"}) {
    SCOPED_TRACE(algorithm);
    spec.solver = {.algorithm = algorithm, .tol = 1e-11};
    const Model model = Solved(spec, sample);
    EXPECT_EQ(Name(model.summary.status), "optimal");
    const Numbers x = Coefficients(model);
    Numbers gradient(x.size() + 1);
    for (int64_t i = 0; i < sample.rows(); ++i) {
      double r = model.MainFit().intercept[0] - sample.y[i];
      for (size_t j = 0; j < x.size(); ++j) r += x[j] * sample.x[i][j];
      const double slope = (r > 0 ? 0.2 : 0.8) * r / static_cast<double>(sample.rows());
      for (size_t j = 0; j < x.size(); ++j) gradient[j] += slope * sample.x[i][j];
      gradient.back() += slope;
    }
    EXPECT_TRUE(Near(gradient, Numbers(gradient.size()), 1e-4));
  }
}

TEST(ExampleLoss, ATunedPathBeginsWhereTheFirstColumnEnters) {
  Spec spec =
      SpecFor("expectile", {.penalty = "l1", .path = 5, .lambda_min_ratio = 0.99, .tau = 0.9});
  spec.tuning.cv = 3;
  const Model model = Solved(spec, Draw("least-squares"));
  EXPECT_TRUE(model.cross_validation);
  EXPECT_TRUE(Near(Coefficients(model, &model.path[0]), Numbers(6), 1e-6));
  EXPECT_FALSE(model.path[1].values.empty());
}

TEST(ExampleProblem, EveryAlgorithmSolvesTheNormalEquations) {
  const Sample sample = Draw("least-squares");
  Spec spec = TrendSpec();
  EXPECT_EQ(std::ranges::count(FittingAlgorithms(spec), "barzilai-borwein"), 1);
  for (const std::string_view algorithm : FittingAlgorithms(spec)) {
    SCOPED_TRACE(algorithm);
    spec.solver.algorithm = algorithm;
    const Model model = Solved(spec, sample);
    EXPECT_EQ(Name(model.summary.status), "optimal");
    EXPECT_EQ(ExportArrays(model).at(0).name, "trend");
    const Numbers x = TrendOf(model);
    Numbers y = x;
    for (size_t i = 1; i + 1 < x.size(); ++i) {
      const double bend = 5 * (x[i - 1] - 2 * x[i] + x[i + 1]);
      y[i - 1] += bend;
      y[i] -= 2 * bend;
      y[i + 1] += bend;
    }
    EXPECT_TRUE(Near(y, sample.y, 1e-4));
  }
}

TEST(ExampleProblem, StopsAndResumesFromACheckpoint) {
  const Dataset dataset = AsDataset(Draw("least-squares"));
  std::vector<Model> saved;
  const Model stopped =
      Solved(TrendSpec(), dataset,
             {.cancelled = [&] { return saved.size() == 5; },
              .wants_checkpoint = [] { return true; },
              .on_checkpoint = [&](Model model) { saved.push_back(std::move(model)); }});
  EXPECT_EQ(Name(stopped.summary.status), "cancelled");
  EXPECT_TRUE(CheckModel(saved.back()).ok());
  const Model resumed = Solved(TrendSpec(), dataset, {.resume = &saved.back()});
  EXPECT_EQ(Name(resumed.summary.status), "optimal");
  EXPECT_LE(resumed.trace.at(5).objective, stopped.summary.objective);
}

TEST(ExampleProblem, RefusesWhatItCannotSolve) {
  Sample sample = Draw("least-squares");
  const Model shorter = Solved(TrendSpec(), Draw("least-squares", {.rows = 9}));
  EXPECT_FALSE(Validate(TrendSpec(), AsDataset(sample), &shorter).ok());
  EXPECT_FALSE(Validate({.problem = "trend", .data = {.target = "y"}}, AsDataset(sample)).ok());
  sample.y[3] = NAN;
  EXPECT_FALSE(Validate(TrendSpec(), AsDataset(sample)).ok());
}

}  // namespace
}  // namespace nadir::samples
