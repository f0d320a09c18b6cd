// Folds, measures and the cross-validation curve.
#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "core/tuning/cross_validation.h"
#include "core/tuning/measures.h"
#include "tests/core/encoding/tables.h"

namespace nadir::tables {
namespace {

// Rows of each class in turn, with a feature x.
Dataset Classes(const std::vector<int>& counts) {
  Numbers y;
  for (size_t k = 0; k < counts.size(); ++k) y.insert(y.end(), counts[k], k);
  return WithNumbers(WithNumbers({}, "x", Numbers(y.size(), 0.5)), "y", y);
}

absl::StatusOr<Folds> FoldsOf(Spec spec, TuningOptions tuning, const Dataset& dataset) {
  spec.tuning = std::move(tuning);
  return AssignFolds(spec, dataset, Observed(spec, dataset).value());
}

// The most rows of [first, last) in one fold, less the fewest.
int Imbalance(const Folds& folds, int first, int last) {
  std::vector<int> sizes(folds.count);
  for (int row = first; row < last; ++row) ++sizes.at(folds.of_row[row]);
  return std::ranges::max(sizes) - std::ranges::min(sizes);
}

TEST(Folds, AreStratifiedBalancedAndSeeded) {
  const Dataset dataset = Classes({47, 2, 13});
  Spec spec = SpecFor("multinomial");
  EXPECT_EQ(FoldsOf(spec, {}, dataset)->count, 0);
  std::vector<int32_t> previous = FoldsOf(spec, {.cv = 10}, dataset)->of_row;
  for (int seed = 0; seed < 20; ++seed) {
    spec.solver.seed = seed;
    const Folds folds = FoldsOf(spec, {.cv = 10}, dataset).value();
    for (const auto& [first, last] : {std::pair(0, 62), {0, 47}, {47, 49}, {49, 62}}) {
      EXPECT_LE(Imbalance(folds, first, last), 1);
    }
    EXPECT_TRUE(Mentions(folds.notes, {"'1' (2 rows)"}));
    EXPECT_EQ(folds.of_row == previous, seed == 0);
    previous = folds.of_row;
  }
}

TEST(Folds, TreatARowOfWeightZeroAsDeleted) {
  const Spec spec = SpecFor("lasso", {.weights = "w"});
  std::vector<int32_t> wanted =
      FoldsOf(spec, {.cv = 3}, WithNumbers(Classes({6}), "w", Numbers(6, 1)))->of_row;
  wanted.insert(wanted.begin() + 2, -1);
  EXPECT_EQ(FoldsOf(spec, {.cv = 3}, WithNumbers(Classes({7}), "w", {1, 1, 0, 1, 1, 1, 1}))->of_row,
            wanted);
}

TEST(Folds, NeverSplitAGroup) {
  std::mt19937 random(1);
  Numbers groups(300);
  for (double& group : groups) group = static_cast<double>(random() % 40);
  const Dataset dataset = WithNumbers(Classes({290, 10}), "query", groups);
  const Folds folds = FoldsOf(SpecFor("logistic"), {.cv = 5, .cv_group = "query"}, dataset).value();
  std::map<double, int32_t> fold_of;
  for (size_t row = 0; row < groups.size(); ++row) {
    EXPECT_EQ(fold_of.try_emplace(groups[row], folds.of_row[row]).first->second, folds.of_row[row]);
  }
  EXPECT_LE(Imbalance(folds, 0, 300), 15);
  EXPECT_TRUE(folds.notes.empty());
}

TEST(Folds, CanBeGivenByAColumn) {
  const Dataset dataset = WithNumbers(Classes({4}), "f", {10, 9, 30, 9});
  const Spec spec = SpecFor("lasso");
  EXPECT_EQ(FoldsOf(spec, {.cv_folds = "f"}, dataset)->of_row, (std::vector<int32_t>{1, 0, 2, 0}));
  EXPECT_TRUE(Refused(FoldsOf(spec, {.cv = 2, .cv_folds = "f"}, dataset), {"3 folds, not 2"}));
  EXPECT_TRUE(Refused(FoldsOf(spec, {.cv_folds = "x"}, dataset), {"gives 1 fold"}));
}

TEST(Folds, ThatCannotWorkAreRefusedWithTheCounts) {
  const Spec spec = SpecFor("logistic");
  EXPECT_TRUE(Refused(FoldsOf(spec, {.cv = 10}, Classes({3, 3})), {"10 folds", "6 rows"}));
  EXPECT_TRUE(Refused(FoldsOf(spec, {.cv = 10}, Classes({30, 1})), {"'1' (1 row)"}));
  EXPECT_TRUE(Refused(FoldsOf(spec, {.cv = 10, .cv_measure = "auc"}, Classes({30, 2})),
                      {"cv_measure", "2 of 10"}));
  const Dataset grouped = WithNumbers(Classes({2, 2}), "g", {1, 1, 2, 2});
  EXPECT_TRUE(Refused(FoldsOf(spec, {.cv = 3, .cv_group = "g"}, grouped), {"2 groups"}));
  EXPECT_TRUE(Refused(FoldsOf(spec, {.cv_folds = "g"}, grouped), {"single fold"}));
}

TEST(HeldOut, MeasuresItsOwnRows) {
  const Spec spec = SpecFor("lasso", {.weights = "w"});
  const Observations seen = Observed(spec, Table("x,w,y|0,1,1|0,2,2|0,3,3")).value();
  const HeldOut held(spec, seen, {2, {1, 0, 1}}, 1);
  EXPECT_EQ(held.TrainingWeights(), (Numbers{0, 2, 0}));
  EXPECT_EQ(held.total_weight(), 4);
  EXPECT_DOUBLE_EQ(held.Measure(Numbers{3, 2}), (1 * 4 + 3 * 1) / 4.0);
}

TEST(Summarize, GivesWeightedMeansStandardErrorsAndBothChoices) {
  const std::vector<FoldResult> folds = {{1, {9, 3, 0, 3, 0}}, {3, {9, 3, 4, 5}}};
  Spec spec{.problem = "lasso"};
  CrossValidation curve = Summarize(spec, folds);
  EXPECT_TRUE(Close(curve.mean, {9, 3, 3, 4.5}));
  EXPECT_TRUE(Close(curve.standard_error, {0, 0, std::sqrt(3), std::sqrt(0.75)}));
  EXPECT_EQ(curve.best, 1);

  curve = Summarize(spec, std::vector<FoldResult>{{1, {kNone, 9, 3, 1}}, {1, {0, 9, 3, 4}}});
  EXPECT_EQ(ChosenCandidate(spec, curve), 3);
  spec.tuning.cv_rule = "1se";
  EXPECT_EQ(ChosenCandidate(spec, curve), 2);

  spec.tuning.cv_measure = "auc";
  curve = Summarize(spec, std::vector<FoldResult>{{1, {.5, .75, .7, .6}}, {1, {.5, .75, .9, .6}}});
  EXPECT_EQ(curve.best, 2);
  EXPECT_EQ(curve.one_standard_error, 1);
}

Numbers Measured(const char* problem, const Words& measures, const Numbers& scores,
                 const Numbers& response, const Numbers& weights) {
  Numbers values;
  for (const std::string& measure : measures) {
    values.push_back(MeasureScores({problem}, measure, scores, response, weights));
  }
  return values;
}

TEST(Measures, MatchTheirDefinitions) {
  EXPECT_TRUE(Close(Measured("lasso", {"deviance", "mse", "rmse", "mae", "r2"}, {1, 0, 7, kNone},
                             {0, 2, 4, 9}, {1, 2, 1, 0}),
                    {4.5, 4.5, std::sqrt(4.5), 2, 1 - 4.5 / 2}));
  EXPECT_TRUE(Close(Measured("poisson", {"deviance", "mae"}, {0, std::log(2)}, {0, 4}, {1, 1}),
                    {1 + 4 * std::log(2) - 2, 1.5}));
  const double loss = -(std::log(0.75) + std::log(0.25)) / 2;
  const Words of_classes = {"log-loss", "deviance", "accuracy", "error", "mse"};
  const Numbers wanted = {loss, 2 * loss, 0.5, 0.5, 0.625};
  const double odds = std::log(3);
  EXPECT_TRUE(Close(Measured("logistic", of_classes, {odds, odds}, {1, 0}, {1, 1}), wanted));
  EXPECT_TRUE(Close(Measured("multinomial", of_classes, {5, 5, 5 + odds, 5 + odds}, {1, 0}, {1, 1}),
                    wanted));
}

TEST(Measures, AucCountsWeightedPairsWithTiesAsHalf) {
  std::mt19937 random(2);
  Numbers scores(200), classes(200), weights(200);
  for (Numbers* cells : {&scores, &classes, &weights}) {
    for (double& cell : *cells) cell = static_cast<double>(random() % (cells == &classes ? 2 : 7));
  }
  double wins = 0;
  double pairs = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    for (size_t j = 0; j < scores.size(); ++j) {
      if (classes[i] <= classes[j]) continue;
      pairs += weights[i] * weights[j];
      wins += weights[i] * weights[j] * (scores[i] == scores[j] ? 0.5 : scores[i] > scores[j]);
    }
  }
  EXPECT_TRUE(Close(Measured("logistic", {"auc"}, scores, classes, weights), {wins / pairs}));
}

TEST(Measures, ThatAreUndefinedAreLeftOut) {
  const auto names = [](const char* problem, double response) {
    Words measures;
    for (const Score& score : UsualScores({problem}, "test", Numbers{1, 2, 3}, Numbers(3, response),
                                          Numbers{0.1, 0.7, 0.3})) {
      measures.push_back(score.measure);
    }
    return measures;
  };
  EXPECT_EQ(names("lasso", 0.1), (Words{"rmse", "mae"}));
  EXPECT_EQ(names("logistic", 1), (Words{"accuracy", "log-loss"}));
}

}  // namespace
}  // namespace nadir::tables
