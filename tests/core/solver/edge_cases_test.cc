// Inputs that break solvers, and solves that end early.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <sstream>

#include "core/api/verify.h"
#include "tests/core/solver/reference.h"

namespace nadir::samples {
namespace {

TEST(EdgeCases, AConstantColumnGetsExactlyZeroAndANote) {
  Sample sample = Draw("lasso");
  for (int64_t i = 0; i < sample.rows(); ++i) {
    sample.x[i][2] = 0.1;
    sample.weights[i] = 1 / (3.0 + static_cast<double>(i));
  }
  for (const char* problem : {"lasso", "ridge", "least-squares", "huber"}) {
    for (const Layout layout : {Layout::kTable, Layout::kRows}) {
      const Model model = Solved(SpecFor(problem), sample, layout);
      EXPECT_EQ(Name(model.summary.status), "optimal") << problem;
      EXPECT_EQ(Coefficients(model)[2], 0);
      EXPECT_TRUE(HasNote(model, "V3"));
    }
  }
}

TEST(EdgeCases, AConstantResponseGivesTheInterceptAlone) {
  Sample sample = Draw("lasso");
  sample.y.assign(sample.rows(), 0.7);
  for (const char* problem : {"lasso", "ridge", "least-squares", "huber"}) {
    const Model model = Solved(SpecFor(problem), sample);
    EXPECT_EQ(Name(model.summary.status), "optimal") << problem;
    EXPECT_TRUE(model.MainFit().indices.empty());
    EXPECT_EQ(model.MainFit().intercept[0], 0.7);
  }
}

TEST(EdgeCases, NoiselessDataIsSolvedAtATinyLambda) {
  for (const int rows : {30, 400}) {
    const Sample sample = Draw("lasso", {.rows = rows, .columns = 100, .noise = 0});
    Spec spec = SpecFor("lasso", {.lambda = {1e-6}});
    spec.solver.tol = 1e-6;
    const Model model = Solved(spec, sample);
    EXPECT_EQ(Name(model.summary.status), "optimal") << rows;
    EXPECT_NEAR(Coefficients(model)[1], -0.35, 1e-3);
  }
}

TEST(EdgeCases, AHugePenaltyLeavesTheInterceptAlone) {
  Sample sample = Draw("logistic", {.rows = 10});
  sample.y = {1, 1, 1, 1, 1, 1, 1, 0, 0, 0};
  for (const char* penalty : {"l1", "l2", "mcp"}) {
    const Model model = Solved(SpecFor("logistic", {.penalty = penalty, .lambda = {1e12}}), sample);
    EXPECT_NEAR(model.MainFit().intercept[0], std::log(7.0 / 3), 1e-8) << penalty;
  }
}

TEST(EdgeCases, SeparatedClassesAreUnboundedEvenWithTies) {
  for (const char* problem : {"logistic", "multinomial", "poisson"}) {
    for (const unsigned seed : {1, 2, 3}) {
      // Column 5 singles out a few rows of class 0, or of count 0, and ties all the others.
      Sample sample = Draw(problem, {.rows = 200, .seed = seed});
      for (int64_t i = 0; i < sample.rows(); ++i)
        sample.x[i][4] = i < 15 && sample.y[i] == 0 ? 1 : 0;
      Spec spec = SpecFor(problem);
      spec.solver.tol = 1e-3;
      const Model model = Solved(spec, sample);
      EXPECT_EQ(Name(model.summary.status), "unbounded") << problem;
      EXPECT_TRUE(HasNote(model, "penalty"));
      EXPECT_TRUE(HasNote(model, "because 'V5' can"));
      for (const double bound : {5, 1000}) {
        spec.linear = {.lower = -bound, .upper = bound};
        EXPECT_EQ(Name(Solved(spec, sample).summary.status), "optimal") << problem << ' ' << bound;
      }
      for (const char* penalty : {"l1", "scad"}) {
        spec.linear = {.penalty = penalty, .path = 3, .unpenalized = {"V5"}};
        EXPECT_EQ(Name(Solved(spec, sample, Layout::kTable).summary.status), "unbounded")
            << problem << ' ' << penalty;
      }
    }
  }
  for (const Recipe& recipe : {Recipe{.noise = 0}, Recipe{.rows = 20, .columns = 50}}) {
    EXPECT_EQ(Name(Solved(SpecFor("logistic"), Draw("logistic", recipe)).summary.status),
              "unbounded");
  }
}

TEST(EdgeCases, AStartFarAlongASeparatingDirectionIsStillUnbounded) {
  for (const char* problem : {"logistic", "multinomial", "poisson"}) {
    Sample sample = Draw(problem, {.rows = 200});
    for (int64_t i = 0; i < sample.rows(); ++i) sample.x[i][4] = i < 15 && sample.y[i] == 0 ? 1 : 0;
    const Dataset dataset = AsDataset(sample);
    Model start = Solved(SpecFor(problem), dataset);
    Fit& fit = start.path[0];
    for (size_t s = 0; s < fit.indices.size(); ++s) {
      if (fit.indices[s] == 4) fit.values[s] += std::copysign(60, fit.values[s]);
    }
    const Model model = Solved(SpecFor(problem), dataset, {.warm_start = &start});
    EXPECT_EQ(Name(model.summary.status), "unbounded") << problem;
    EXPECT_TRUE(HasNote(model, "because 'V5' can"));
  }
}

TEST(EdgeCases, AMultinomialPathGoesOnOnceProbabilitiesRoundToOne) {
  for (unsigned seed = 1; seed <= 30; ++seed) {
    const Sample sample = Draw("multinomial", {.rows = 30, .columns = 12, .seed = seed});
    Spec spec = SpecFor("multinomial", {.penalty = "mcp"});
    spec.solver.tol.reset();
    EXPECT_EQ(Name(Solved(spec, sample).summary.status), "stationary") << seed;
    spec.linear.unpenalized = {"V8", "V9"};
    EXPECT_EQ(Name(Solved(spec, sample, Layout::kTable).summary.status), "stationary") << seed;
  }
}

TEST(EdgeCases, AHugeCountDoesNotHideZerosThatAreSingledOut) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    Sample sample = Draw("poisson", {.rows = 20, .columns = 25, .seed = seed});
    sample.y[0] = 0;
    sample.y[1] = 1e6;
    EXPECT_EQ(Name(Solved(SpecFor("poisson"), sample).summary.status), "unbounded") << seed;
  }
}

// A linear program shows these classes to be separable with no coefficient below 0. The fit heads
// off in another direction, which the bound blocks. Each word is a row's features, then its class.
TEST(EdgeCases, SeparationBehindOneBoundIsNotOptimal) {
  std::istringstream words(
      "001000101 110000010 010000100 000000100 110000001 000110001 101100001 000101001 "
      "000100001 000000100 001000001 001001001 100101001 011100001 001100101 001000101 "
      "010000010 000000010 100100011 100001011 010000100 000000000 000000001 000000100 "
      "000000100 011000011 010100001 ");
  Sample sample;
  for (std::string word; words >> word;) {
    Numbers& row = sample.x.emplace_back();
    for (const char digit : word.substr(0, word.size() - 1)) row.push_back(digit - '0');
    sample.y.push_back(word.back() - '0');
    sample.weights.push_back(1);
  }
  Spec spec = SpecFor("logistic", {.lower = -1});
  spec.solver.tol.reset();
  EXPECT_NE(Name(Solved(spec, sample).summary.status), "optimal");
}

TEST(EdgeCases, CountsThatAreAllZeroAreUnboundedWhateverThePenalty) {
  Sample sample = Draw("poisson");
  sample.y.assign(sample.rows(), 0);
  for (const char* penalty : {"none", "l1", "mcp"}) {
    const Model model = Solved(SpecFor("poisson", {.penalty = penalty}), sample);
    EXPECT_EQ(Name(model.summary.status), "unbounded");
    EXPECT_TRUE(HasNote(model, "every count is 0"));
  }
}

// The point within the bounds that is nearest to 0 has a loss of about exp(100), or one that
// overflows.
TEST(EdgeCases, BoundsThatExcludeZeroDoNotMakeAPoorFitNegligible) {
  for (const double scale : {400, 40'000}) {
    Sample sample = Draw("poisson");
    for (Numbers& row : sample.x) row[0] *= scale;
    const Model model = Solved(SpecFor("poisson", {.lower = 0.1}), sample);
    EXPECT_EQ(Name(model.summary.status), "optimal") << scale;
    EXPECT_LE(BestSingleMove(model.spec, sample, model.MainFit()), 1e-8);
  }
}

TEST(EdgeCases, ClassesThatBarelyOverlapHaveAnOptimum) {
  const Sample sample{
      {{-9}, {-2}, {-1}, {1e-4}, {-1e-4}, {1}, {3}, {8}}, {0, 0, 0, 0, 1, 1, 1, 1}, Numbers(8, 1)};
  const Model model = Solved(SpecFor("logistic"), sample);
  EXPECT_EQ(Name(model.summary.status), "optimal");
  EXPECT_LE(BestSingleMove(model.spec, sample, model.MainFit()), 1e-12);
}

TEST(EdgeCases, HubersDefaultDeltaIgnoresOutliersAndIsNeverZero) {
  Sample sample = Draw("huber", {.rows = 2000, .noise = 0.1});
  for (int64_t i = 0; i < sample.rows(); i += 100) sample.y[i] += 1e6;
  EXPECT_NEAR(*Solved(SpecFor("huber"), sample).spec.linear.delta, 0.1345, 0.015);
  for (int64_t i = 0; i < sample.rows(); ++i) sample.y[i] = i % 10 == 0 ? 5 : 0;
  EXPECT_GT(*Solved(SpecFor("huber"), sample).spec.linear.delta, 0);
}

TEST(EdgeCases, HubersDefaultDeltaDoesNotCollapseOnAFewHeavyRows) {
  Sample sample = Draw("huber");
  std::fill_n(sample.weights.begin(), 5, 100);
  EXPECT_GT(*Solved(SpecFor("huber"), sample).spec.linear.delta, 0.1);
}

TEST(EdgeCases, APathWhosePenalisedColumnAddsNothingIsEmpty) {
  Sample sample = Draw("lasso", {.columns = 3});
  for (Numbers& row : sample.x) row[2] = row[0] + row[1];
  for (const char* problem : {"least-squares", "lad"}) {
    const Spec spec = SpecFor(problem, {.penalty = "l1", .path = 5, .unpenalized = {"V1", "V2"}});
    const Model model = Solved(spec, sample, Layout::kTable);
    EXPECT_EQ(Name(model.summary.status), "optimal") << problem;
    EXPECT_NEAR(Coefficients(model)[2], 0, 1e-6);
  }
}

// The rows are ordered so that an even sample of them misleads.
TEST(EdgeCases, TheMedianOfManyRowsIsExact) {
  for (const int period : {1, 10}) {
    Sample sample = Draw("huber", {.rows = 20'481, .columns = 1});
    for (int64_t i = 0; i < sample.rows(); i += period) sample.y[i] += 100;
    const Model model = *Solve(SpecFor("huber", {.delta = 1}), AsDataset(sample),
                               {.cancelled = [] { return true; }});
    std::sort(sample.y.begin(), sample.y.end());
    EXPECT_EQ(model.MainFit().intercept[0], sample.y[10'240]);
  }
}

TEST(EdgeCases, ValuesThatAreNotFiniteOrTooLargeAreRefusedByName) {
  for (const double value : {double{NAN}, double{INFINITY}, 1e200}) {
    Sample sample = Draw("lasso");
    sample.x[7][3] = value;
    for (const Layout layout : {Layout::kRows, Layout::kColumns, Layout::kTable}) {
      const absl::Status status = Solve(SpecFor("lasso"), AsDataset(sample, layout)).status();
      EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
      EXPECT_NE(status.message().find("V4"), std::string::npos) << status;
      EXPECT_EQ(Validate(SpecFor("lasso"), AsDataset(sample, layout)), status);
    }
  }
}

TEST(Stopping, CancellingAtAnyMomentLeavesAModelWithItsTrueGap) {
  for (const char* problem : {"least-squares", "logistic"}) {
    const Sample sample = Draw(problem, {.rows = 300, .columns = 40});
    Spec spec = SpecFor(problem, {.penalty = "l1", .path = 30, .unpenalized = {"V9"}});
    spec.tuning.cv = 3;
    size_t longest = 0;
    for (int polls = 0; polls < 300; polls += 1 + polls / 3) {
      std::atomic<int> left = polls;
      const Model model = Solved(spec, AsDataset(sample, Layout::kTable),
                                 {.cancelled = [&] { return left-- <= 0; }});
      EXPECT_EQ(Name(model.summary.status), "cancelled") << polls;
      EXPECT_GE(model.path.size(), longest);
      EXPECT_FALSE(model.chosen);
      longest = model.path.size();
    }
    EXPECT_GT(longest, 5);
  }
}

TEST(Stopping, AWarmStartGoesOnFromWhereATimeLimitStopped) {
  const Dataset dataset = AsDataset(Draw("logistic"));
  Spec spec = SpecFor("logistic", {.penalty = "l1", .lambda = {0.001}});
  spec.solver.time_limit = 1e-9;
  const Model stopped = Solved(spec, dataset);
  EXPECT_EQ(Name(stopped.summary.status), "limit");
  EXPECT_TRUE(HasNote(stopped, "--time-limit"));
  spec.solver.time_limit.reset();
  const Model finished = Solved(spec, dataset, {.warm_start = &stopped});
  EXPECT_EQ(Name(finished.summary.status), "optimal");
  EXPECT_GT(finished.summary.iterations, 1);
  EXPECT_EQ(Solved(spec, dataset, {.warm_start = &finished}).summary.iterations, 1);
}

TEST(Verify, RejectsAnAlteredModelAndOtherData) {
  const Dataset dataset = AsDataset(Draw("lasso"));
  Spec spec = SpecFor("lasso", {.lambda = {0.01}});
  Model model = Solved(spec, dataset);
  EXPECT_FALSE(Verify(model, AsDataset(Draw("lasso", {.seed = 2})))->holds);
  EXPECT_FALSE(Verify(model, AsDataset(Draw("lasso", {.columns = 7}))).ok());
  model.path[0].values[0] += 1e-4;
  EXPECT_FALSE(Verify(model, dataset)->holds);

  spec.solver = {.algorithm = "fista", .max_iterations = 2};
  model = Solved(spec, dataset);
  model.summary.status = SolveStatus::kOptimal;
  EXPECT_FALSE(Verify(model, dataset)->holds);
}

TEST(Verify, AllowsForTheRoundingOfALargeIntercept) {
  Sample sample = Draw("lasso");
  for (double& y : sample.y) y += 1e7;
  for (const char* penalty : {"l1", "mcp"}) {
    const Model model = Solved(SpecFor("least-squares", {.penalty = penalty, .path = 8}), sample);
    EXPECT_NE(Name(model.summary.status), "limit");
  }
}

// The curve by its definition: a separate solve on each fold's training rows.
TEST(CrossValidation, EqualsSolvingEachFoldByItself) {
  for (const std::string problem : {"least-squares", "logistic"}) {
    const Sample sample = Draw(problem, {.rows = 90, .columns = 12, .density = 0.3});
    Spec spec = SpecFor(problem, {.penalty = "l1", .lambda = {0.2, 0.05, 0.01}});
    Numbers fold_of_row;
    for (int64_t i = 0; i < sample.rows(); ++i) fold_of_row.push_back(static_cast<double>(i % 3));
    Numbers wanted(3);
    for (const int fold : {0, 1, 2}) {
      Sample training = sample;
      Sample held_out = sample;
      for (int64_t i = 0; i < sample.rows(); ++i)
        (i % 3 == fold ? training : held_out).weights[i] = 0;
      Model model = Solved(spec, training);
      for (size_t k = 0; k < wanted.size(); ++k) {
        model.path[k].lambda = 0;
        wanted[k] += 2 * Objective(spec, held_out, model.path[k]) / 3;
      }
    }
    spec.tuning.cv_folds = "fold";
    for (const Layout layout : {Layout::kRows, Layout::kSparse}) {
      Dataset dataset = AsDataset(sample, layout);
      dataset.columns.push_back({"fold", dataset.Own(fold_of_row)});
      const Model model = Solved(spec, dataset);
      EXPECT_TRUE(Near(model.cross_validation->mean, wanted, 1e-7)) << problem;
      EXPECT_EQ(model.chosen, std::min_element(wanted.begin(), wanted.end()) - wanted.begin());
      EXPECT_EQ(model.summary.objective, model.MainFit().objective);
    }
  }
}

}  // namespace
}  // namespace nadir::samples
