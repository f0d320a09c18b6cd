// `rank` against sums over listed pairs, and worked examples of its measures.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/api/predict.h"
#include "core/types/catalogue.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

// The queries are interleaved, and take the place of the sample's weights, in the column w.
Sample Searches(const Recipe& recipe, int queries, bool graded = true) {
  Sample sample = Draw("least-squares", recipe);
  for (int64_t i = 0; i < sample.rows(); ++i) {
    sample.weights[i] = static_cast<double>(i % queries);
    if (graded) sample.y[i] = std::round(sample.y[i] / 2);
  }
  return sample;
}

Spec RankSpec(Numbers costs = {}) {
  return {.problem = "rank",
          .data = {.target = "y", .query = "w"},
          .solver = {.tol = 1e-12},
          .svm = {.c = std::move(costs)}};
}

// The objective, and the norm of its gradient.
std::pair<double, double> ByListingPairs(const Sample& sample, const Numbers& w, double cost) {
  const auto dot = [&](const Numbers& a) {
    return std::inner_product(a.begin(), a.end(), w.begin(), 0.0);
  };
  Numbers scores;
  for (const Numbers& row : sample.x) scores.push_back(dot(row));
  double objective = dot(w) / 2;
  Numbers gradient = w;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    for (int64_t j = 0; j < sample.rows(); ++j) {
      if (sample.weights[i] != sample.weights[j] || sample.y[i] <= sample.y[j]) continue;
      const double hinge = std::max(0.0, 1 - (scores[i] - scores[j]));
      objective += cost * hinge * hinge;
      for (size_t k = 0; k < w.size(); ++k)
        gradient[k] -= 2 * cost * hinge * (sample.x[i][k] - sample.x[j][k]);
    }
  }
  return {objective,
          std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0))};
}

double ScoreOf(const std::vector<Score>& scores, const std::string& measure) {
  const auto found = std::ranges::find(scores, measure, &Score::measure);
  return found == scores.end() ? NAN : found->value;
}

TEST(Ranking, MinimisesTheSumOverListedPairs) {
  for (const Sample& sample :
       {Searches({.rows = 90}, 4), Searches({.rows = 70, .seed = 2}, 1, /*graded=*/false),
        Searches({.rows = 40, .columns = 1100, .density = 0.02}, 3),
        Searches({.rows = 120, .columns = 30, .density = 0.1}, 50)}) {
    for (const Layout layout : {Layout::kTable, Layout::kFloatRows, Layout::kSparse}) {
      const Model model = Solved(RankSpec({0.01, 100}), sample, layout);
      EXPECT_EQ(Name(model.summary.status), "optimal");
      for (const Fit& fit : model.path) {
        const auto [objective, slope] =
            ByListingPairs(sample, Coefficients(model, &fit), fit.quantities.at("C"));
        EXPECT_NEAR(fit.objective, objective, 1e-11 * objective);
        EXPECT_LE(slope * slope / 2, 1.1e-12 * objective);
      }
    }
  }
}

TEST(Ranking, EveryAlgorithmStatesATrueGapWhereverItStops) {
  const Sample sample = Searches({}, 3);
  Spec spec = RankSpec();
  const double optimum = Solved(spec, sample).summary.objective;
  for (const std::string_view algorithm : FittingAlgorithms(spec)) {
    for (const int64_t iterations : {1, 3, 5000}) {
      spec.solver = {
          .algorithm = std::string(algorithm), .tol = 1e-8, .max_iterations = iterations};
      const Summary summary = Solved(spec, sample).summary;
      EXPECT_GE(summary.gap + 1e-12, 1 - optimum / summary.objective) << algorithm;
      EXPECT_TRUE(iterations < 5000 || summary.status == SolveStatus::kOptimal) << algorithm;
    }
  }
}

TEST(Ranking, WhatAQuerySharesAndTheOrderOfRowsChangeNothing) {
  const Sample sample = Searches({.rows = 80}, 5);
  Sample other = sample;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    other.x[i][0] += 1e6 * other.weights[i];
    other.y[i] = std::exp(other.y[i]) + other.weights[i];
  }
  std::ranges::reverse(other.x);
  std::ranges::reverse(other.y);
  std::ranges::reverse(other.weights);
  EXPECT_TRUE(Near(Coefficients(Solved(RankSpec(), other)),
                   Coefficients(Solved(RankSpec(), sample)), 1e-6));
}

TEST(Ranking, WildScalesCostFewSteps) {
  Sample sample = Searches({.rows = 300}, 10);
  for (Numbers& row : sample.x) {
    row[0] *= 1e7;
    row[1] *= 1e-5;
    row[2] = row[0] + 1e3 * row[2];
  }
  Spec spec = RankSpec();
  spec.solver.tol.reset();
  const Summary summary = Solved(spec, sample).summary;
  EXPECT_EQ(Name(summary.status), "optimal");
  EXPECT_LE(summary.iterations, 15);
}

TEST(Ranking, PairsThatCanAllBeOrderedCostFewStepsAtALargeC) {
  const Sample sample = Searches({.rows = 120, .columns = 110}, 4);
  Spec spec = RankSpec({1e4});
  spec.solver = {.max_iterations = 120};
  std::vector<Model> checkpoints;
  const Model model =
      Solved(spec, AsDataset(sample),
             {.wants_checkpoint = [] { return true; },
              .on_checkpoint = [&](Model m) { checkpoints.push_back(std::move(m)); }});
  EXPECT_EQ(Name(model.summary.status), "optimal");
  const auto [objective, slope] = ByListingPairs(sample, Coefficients(model), 1e4);
  EXPECT_LE(slope * slope / 2, 1.1e-4 * objective);
  for (const Model& checkpoint : checkpoints)
    EXPECT_GE(checkpoint.summary.gap + 1e-9, 1 - objective / checkpoint.summary.objective);
  const Model resumed =
      Solved(spec, AsDataset(sample), {.resume = &checkpoints[checkpoints.size() / 2]});
  EXPECT_EQ(Name(resumed.summary.status), "optimal");
}

TEST(Ranking, MeasuresCountTiesAsEveryOrderAndLeaveOutQueriesWithoutARelevantRow) {
  const Sample training = {{{0}, {1}}, {0, 1}, {0, 0}};
  const Model model = Solved(RankSpec(), training);
  EXPECT_NEAR(Coefficients(model)[0], 2.0 / 3, 1e-9);  // w^2 / 2 + (1 - w)^2.
  const Sample test = {{{3}, {2}, {2}, {1}, {5}, {4}}, {1, 2, 0, 0, 0, 0}, {7, 7, 7, 7, 9, 9}};
  const auto scores = Predict(model, AsDataset(test), {.score = true}).value().scores;
  const double found = 1 + 1.5 / std::log2(3) + 1.5 / 2;
  EXPECT_NEAR(ScoreOf(scores, "ndcg@10"), found / (3 + 1 / std::log2(3)), 1e-14);
  EXPECT_NEAR(ScoreOf(scores, "pairwise-accuracy"), 3.5 / 5, 1e-14);
  EXPECT_EQ(ScoreOf(scores, "queries"), 2);
  EXPECT_EQ(ScoreOf(scores, "queries-without-relevant-row"), 1);
}

TEST(Ranking, CrossValidationHoldsOutWholeQueries) {
  const Sample sample = Searches({.rows = 60}, 3);
  Spec spec = RankSpec({0.001, 1});
  spec.tuning.cv = 3;
  const CrossValidation curve = Solved(spec, sample).cross_validation.value_or(CrossValidation());
  double sum = 0;
  for (const int query : {0, 1, 2}) {
    Sample parts[2];
    for (int64_t i = 0; i < sample.rows(); ++i) {
      Sample& part = parts[sample.weights[i] == query ? 1 : 0];
      part.x.push_back(sample.x[i]);
      part.y.push_back(sample.y[i]);
      part.weights.push_back(sample.weights[i]);
    }
    const Model model = Solved(RankSpec(), parts[0]);
    sum += ScoreOf(Predict(model, AsDataset(parts[1]), {.score = true}).value().scores, "ndcg@10");
  }
  EXPECT_NEAR(curve.mean.at(1), sum / 3, 1e-12);

  spec.tuning = {.cv_folds = "fold"};
  Dataset dataset = AsDataset(sample);
  Numbers folds(sample.rows());
  folds.back() = 1;
  dataset.columns.push_back({"fold", Values(dataset.Own(folds))});
  EXPECT_NE(Validate(spec, dataset).message().find("row 60 would be in another fold"),
            std::string::npos);
}

TEST(Ranking, ResumesAndWarmStarts) {
  const Dataset dataset = AsDataset(Searches({}, 3));
  const Spec spec = RankSpec({0.1, 1, 10});
  std::vector<Model> checkpoints;
  const Model whole =
      Solved(spec, dataset,
             {.wants_checkpoint = [] { return true; },
              .on_checkpoint = [&](Model m) { checkpoints.push_back(std::move(m)); }});
  const Model resumed = Solved(spec, dataset, {.resume = &checkpoints[checkpoints.size() / 2]});
  EXPECT_EQ(resumed.path.size(), 3);
  EXPECT_TRUE(Near(Coefficients(resumed), Coefficients(whole), 1e-6));
  EXPECT_EQ(Solved(RankSpec({10}), dataset, {.warm_start = &whole}).summary.iterations, 1);
}

TEST(Ranking, RefusesDataWithoutPairsOrWithoutItsQueries) {
  const Sample lonely = {{{0}, {1}}, {0, 1}, {0, 1}};
  Spec spec = RankSpec();
  EXPECT_NE(Validate(spec, AsDataset(lonely)).message().find("no order to learn"),
            std::string::npos);
  spec.data.query.reset();
  EXPECT_NE(Validate(spec, AsDataset(lonely, Layout::kTable)).message().find("spec.data.query"),
            std::string::npos);
}

}  // namespace
}  // namespace nadir::samples
