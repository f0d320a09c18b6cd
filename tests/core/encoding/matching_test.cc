// Matching the columns of new rows to a model's features.
#include <cmath>
#include <numeric>
#include <random>

#include "tests/core/encoding/tables.h"

namespace nadir::tables {
namespace {

Numbers Predicted(const Model& model, const Dataset& dataset) {
  return NumbersIn(Predict(model, dataset).value());
}

Model TableModel(const DataOptions& data = {}) {
  return ModelOf(SpecFor("lasso", data), Table("x,c,u,y|1,a,0,0|2,b,0,0|3,b,0,0|6,c,0,0"), {100},
                 {1, 8, 16, 40, 0});
}

TEST(MatchTable, GoesByNameWithFewerLevelsAndExtraColumns) {
  const Predictions result = Predict(TableModel(), Table("u,c,note,x|,c,p,1|?,b,q,2")).value();
  EXPECT_EQ(NumbersIn(result), (Numbers{141, 118}));
  EXPECT_TRUE(result.notes.empty());
  EXPECT_TRUE(Mentions(Predict(TableModel(), Table("c,x|a,1"))->notes, {"no effect", ": u"}));
  EXPECT_EQ(NumbersIn(*Predict(TableModel(), Table("C,X|c,1"))), Numbers{141});
  EXPECT_TRUE(Refused(Predict(TableModel(), Table("d,x|a,1")), {"needs: c"}));
  EXPECT_TRUE(Refused(Predict(TableModel(), Table("c,x|a,1|a,<2")), {"row 2", "'x'", "'<2'"}));
  EXPECT_TRUE(Refused(Predict(TableModel(), Sparse({{1, 2, 3}})), {"fitted to a table"}));
}

TEST(MatchTable, GivesAnUnseenLevelTheMeanEffectAndSaysSo) {
  const Dataset input = Table("x,c,u|0,z,0|0,a,0|0,z,0");
  const Predictions result = Predict(TableModel(), input).value();
  EXPECT_EQ(NumbersIn(result), (Numbers{120, 108, 120}));
  EXPECT_TRUE(Mentions(result.notes, {"'c'", "1 level unseen", "2 rows: z"}));
  // The same function, written with the first level left out.
  const Model contrasts = ModelOf(SpecFor("least-squares"), Table("c,y|a,0|b,0|b,0|c,0"), {108},
                                  {8, 32}, /*drop_first_levels=*/true);
  EXPECT_EQ(Predicted(contrasts, input), NumbersIn(result));
}

TEST(MatchTable, FindsCodesHoweverTheyAreStored) {
  const Dataset training = WithWords(Table("y|0|0|0"), "c", {"007", "x", "9007199254740993"});
  const Model model = ModelOf(SpecFor("lasso", {.categorical = {"c"}}), training, {0}, {3, 6, 18});
  EXPECT_EQ(Predicted(model, Table("c|7")), (Numbers{3}));
  EXPECT_TRUE(Close(Predicted(model, WithWords({}, "c", {"9007199254740993", "9007199254740992"})),
                    {6, 9}));
}

TEST(MatchTable, FollowsTheModelsRuleForMissingCells) {
  const Dataset input = Table("x,c,u|1,a,0|1,,0|,a,0");
  EXPECT_TRUE(Refused(Predict(TableModel(), input), {"row 2", "'c'", "--missing"}));
  EXPECT_TRUE(Close(Predicted(TableModel({.missing = "drop"}), input), {109, kNone, kNone}));
  const Predictions imputed = Predict(TableModel({.missing = "impute"}), input).value();
  EXPECT_EQ(NumbersIn(imputed), (Numbers{109, 121, 111}));
  EXPECT_TRUE(Mentions(imputed.notes, {"imputed", "2 rows"}));
}

TEST(MatchTable, RefusesShiftedColumnsWithoutAHeader) {
  const Model first =
      ModelOf(SpecFor("lasso", {.target = "V1"}), Table("V1,V2,V3|0,1,2"), {0}, {1, 0});
  EXPECT_EQ(Predicted(first, Table("V1,V2,V3|9,5,6")), (Numbers{5}));
  EXPECT_EQ(Predicted(first, Dense({{9, 5, 6}})), (Numbers{5}));
  EXPECT_EQ(Predicted(first, Dense({{5, 6}})), (Numbers{5}));
  EXPECT_TRUE(Refused(Predict(first, Dense({{5, 6}}), {.score = true}), {"needs the response"}));
  EXPECT_TRUE(Refused(Predict(first, Table("V1,V2|5,6")), {"by position", "3 columns"}));
  EXPECT_TRUE(Refused(Predict(first, Table("V1,V2,V3,V4|1,9,5,6")), {"by position"}));
  const Model last =
      ModelOf(SpecFor("lasso", {.target = "V3"}), Table("V1,V2,V3|0,1,2"), {0}, {1, 2});
  EXPECT_EQ(Predicted(last, Table("V1,V2|5,6")), (Numbers{17}));
}

TEST(MatchTable, AgreesWithTheFeaturesOfTraining) {
  std::mt19937 random(3);
  for (const unsigned levels : {3U, 150U}) {
    Numbers x(600);
    Words c(x.size());
    for (size_t row = 0; row < x.size(); ++row) {
      x[row] = row % 11 == 0 ? kNone : static_cast<double>(random() % 100) / 7;
      c[row] = row % 13 == 0 ? "" : "level" + std::to_string(random() % levels);
    }
    const Dataset table =
        WithNumbers(WithNumbers(WithWords({}, "c", c), "x", x), "y", Numbers(600));
    const Spec spec = SpecFor("lasso", {.missing = "impute"});
    for (const bool drop : {false, true}) {
      const Rows rows = RowsOf(Encoded(spec, table, drop).features);
      Numbers coefficients(rows[0].size());
      for (double& value : coefficients) value = static_cast<double>(random() % 4) + 1;
      Numbers wanted;
      for (const Numbers& row : rows) {
        wanted.push_back(std::inner_product(row.begin(), row.end(), coefficients.begin(), 0.5));
      }
      EXPECT_TRUE(Close(Predicted(ModelOf(spec, table, {0.5}, coefficients, drop), table), wanted));
    }
  }
}

TEST(MatchMatrix, GivesOneAnswerForEveryLayout) {
  const Rows training = {{1, 2, 0}, {3, 0, 4}};
  const Rows input = {{1, 0, 2}, {kNone, 5, 1}, {0, kNone, 0}};
  Dataset floats = Dense(input);
  std::get<DenseMatrix>(floats.matrix).values = floats.Own<float>({1, 0, 2, NAN, 5, 1, 0, NAN, 0});
  for (const Dataset& features : {Dense(training), Sparse(training), Table("a,b,c|1,2,0|3,0,4")}) {
    const Dataset dataset = WithNumbers(features, "y", {0, 1});
    const auto model = [&](const DataOptions& data) {
      return ModelOf(SpecFor("lasso", data), dataset, {1}, {10, 0, 100});
    };
    for (const Dataset& rows : {Dense(input), Dense(input, true), floats, Sparse(input),
                                Table("a,b,y,c|1,0,7,2|,5,7,1|0,,7,0")}) {
      EXPECT_EQ(Predicted(model({.missing = "impute"}), rows), (Numbers{211, 121, 1}));
      EXPECT_TRUE(Close(Predicted(model({.missing = "drop"}), rows), {211, kNone, 1}));
      EXPECT_TRUE(Refused(Predict(model({}), rows), {"row 2", "missing"}));
    }
    EXPECT_TRUE(Refused(Predict(model({}), Dense({{1, 2}})), {"column"}));
    EXPECT_TRUE(Refused(Predict(model({}), Dense({{1e308, 0, 0}})), {"row 1", "too large"}));
    EXPECT_TRUE(
        Refused(Predict(model({.missing = "impute"}), Dense({{kEndless, 0, 0}})), {"infinite"}));
  }
}

TEST(MatchMatrix, TakesNarrowerAndWiderSparseRowsOfEitherBase) {
  const auto model = [](int32_t first_index) {
    const Dataset training = WithNumbers(Sparse({{1, 1, 1}}, first_index), "y", {0});
    return ModelOf(SpecFor("lasso"), training, {0}, {1, 10, 100});
  };
  EXPECT_EQ(Predicted(model(1), Sparse({{1, 2}, {0, 0}})), (Numbers{21, 0}));
  const Predictions wider = Predict(model(1), Sparse({{1, 0, 1, 5, 5}, {0, 1, 0, 0, 5}})).value();
  EXPECT_EQ(NumbersIn(wider), (Numbers{101, 10}));
  EXPECT_TRUE(Mentions(wider.notes, {"ignored 3 values of 2 features"}));
  // A zero-based file that happens to lack index 0 is read as one-based.
  EXPECT_EQ(Predicted(model(0), Sparse({{1, 2}}, 1)), (Numbers{210}));
  EXPECT_EQ(Predicted(model(1), Sparse({{7, 1, 2}}, 0)), (Numbers{21}));
}

Model MarkerModel(const Words& ids, const DataOptions& data = {}) {
  const Dataset training =
      WithNumbers(Genotypes({{0}, {1}, {2}}, ids, {"A/G", "C/T", "A/C"}), "y", {0});
  Model model = ModelOf(SpecFor("lasso", data), training, {0}, {1, 0, 10});
  model.encoding.marker_means = {0.5, 1, 0.25};
  return model;
}

TEST(MatchMarkers, GoesByIdAndAllele) {
  const Model model = MarkerModel({"rs1", "rs2", "rs3"});
  const Numbers first = {0, 1, 2, kNone, 2, 1};
  const Numbers wanted = {20, 11, 4.5, 0.5, 2, 21};
  EXPECT_EQ(Predicted(model, Genotypes({first, first, {2, 1, kNone, 0, 0, 2}},
                                       {"rs1", "rs2", "rs3"}, {"A/G", "C/T", "A/C"})),
            wanted);
  const Predictions swapped =
      Predict(model, Genotypes({{0, 1, kNone, 2, 2, 0}, first, first, first},
                               {"rs3", "rs9", "rs1", "rs1"}, {"C/A", "A/G", "A/T", "A/G"}))
          .value();
  EXPECT_EQ(NumbersIn(swapped), wanted);
  EXPECT_TRUE(Mentions(swapped.notes, {"swapped", "1 marker"}));
  // One person, who carries G/G and A/A.
  EXPECT_EQ(Predicted(model, Genotypes({{0}, {0}}, {"rs1", "rs3"}, {"0/G", "0/A"})), (Numbers{20}));
  EXPECT_EQ(Predicted(model, Genotypes({{0}, {0}}, {"rs1", "rs3"}, {"./G", "./A"})), (Numbers{20}));
}

TEST(MatchMarkers, RefusesWhatItCannotMatch) {
  const Words ids = {"rs1", "rs2", "rs3"};
  const Dataset other_strand = Genotypes({{1}, {1}}, {"rs1", "rs3"}, {"A/G", "T/G"});
  EXPECT_TRUE(Refused(Predict(MarkerModel(ids), other_strand), {"rs3 (A/C)", "--missing impute"}));
  EXPECT_EQ(Predicted(MarkerModel(ids, {.missing = "impute"}), other_strand), (Numbers{3.5}));
  EXPECT_TRUE(Refused(Predict(MarkerModel(ids), Dense({{0, 1, 2}})), {"PLINK"}));
  EXPECT_TRUE(Refused(Predict(TableModel(), other_strand), {"PLINK"}));

  const Model unnamed = MarkerModel({".", ".", "."});
  EXPECT_EQ(Predicted(unnamed, Genotypes({{1}, {0}, {2}}, {".", ".", "."}, {"A/G", "C/T", "A/C"})),
            (Numbers{21}));
  EXPECT_TRUE(Refused(Predict(unnamed, Genotypes({{1}, {0}}, {".", "."}, {"A/G", "A/G"})),
                      {"distinct ids"}));
}

}  // namespace
}  // namespace nadir::tables
