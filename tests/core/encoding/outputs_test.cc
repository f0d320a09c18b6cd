// What a model gives back: predictions, test scores and exported arrays.
#include <cmath>
#include <map>

#include "core/api/export.h"
#include "tests/core/encoding/tables.h"

namespace nadir::tables {
namespace {

Model Logistic(const DataOptions& data = {}) {
  return ModelOf(SpecFor("logistic", data), Table("x,w,y|1,1,no|2,1,yes"), {0}, {1});
}

Model Multinomial() {
  const Dataset training = WithWords(Dense({{1, 0}, {2, 0}, {3, 0}}), "y", {"c", "a", "b"});
  return ModelOf(SpecFor("multinomial"), training, {0, 1, 0}, {1, 0, 0, 0, -1, 2});
}

Model Path() {
  Model model = ModelOf(SpecFor("lasso"), Table("a,b,y|1,2,3"), {}, {});
  model.path = {FitOf(4.0 / 3, {5}, {0, 0}), FitOf(1, {4}, {2, 0}), FitOf(0.2, {0}, {0, 8})};
  model.chosen.reset();
  return model;
}

TEST(Predict, GivesTheLabelThatTheProbabilitiesFavour) {
  const Dataset input = WithNumbers({}, "x", {std::log(3), -1e-9, 1e-9, 900, -40, kNone});
  const Predictions result = Predict(Logistic({.ignore = {"w"}, .missing = "drop"}), input).value();
  EXPECT_EQ(CheckStructure(result.table), absl::OkStatus());
  EXPECT_EQ(LabelsIn(result), (Words{"yes", "no", "yes", "yes", "no", ""}));
  EXPECT_TRUE(Close(NumbersIn(result, "probability_no"),
                    {0.25, 0.5 + 2.5e-10, 0.5 - 2.5e-10, 0, 1, kNone}));
  EXPECT_DOUBLE_EQ(NumbersIn(result, "probability_yes")[4], std::exp(-40));
  EXPECT_EQ(LabelsIn(*Predict(Logistic({.ignore = {"w"}, .positive = "no"}), Table("x|1|-1"))),
            (Words{"no", "yes"}));
}

TEST(Predict, GivesAProbabilityForEachOfManyClasses) {
  const Rows rows = {{0, 0}, {1000, 0}, {0, 1}};
  const double e = std::exp(1);
  for (const Dataset& input : {Dense(rows), Dense(rows, true), Sparse(rows)}) {
    const Predictions result = Predict(Multinomial(), input).value();
    EXPECT_EQ(LabelsIn(result), (Words{"b", "a", "c"}));
    EXPECT_TRUE(Close(NumbersIn(result, "probability_b"), {e / (2 + e), 0, e / (1 + e + e * e)}));
  }
}

TEST(Predict, AddsUpLongRowsOfSparseAndFullModels) {
  Rows rows(3, Numbers(37));
  for (size_t k = 0; k < 3 * rows[0].size(); ++k) rows[k % 3][k / 3] = static_cast<double>(k % 7);
  for (const size_t step : {1, 2}) {
    Numbers coefficients(rows[0].size());
    Numbers wanted(rows.size());
    for (size_t j = 0; j < coefficients.size(); j += step) {
      coefficients[j] = static_cast<double>(j + 1);
      for (size_t i = 0; i < rows.size(); ++i) wanted[i] += coefficients[j] * rows[i][j];
    }
    const Dataset dataset = WithNumbers(Dense(rows), "y", {1, 2, 3});
    const Model model = ModelOf(SpecFor("lasso"), dataset, {0}, coefficients);
    EXPECT_EQ(NumbersIn(*Predict(model, dataset)), wanted);
  }
}

TEST(Predict, GivesTheMeanOfACount) {
  Model model = ModelOf(SpecFor("poisson"), Table("x,y|1,2"), {std::log(2)}, {std::log(3)});
  EXPECT_TRUE(Close(NumbersIn(*Predict(model, Table("x|0|2"))), {2, 18}));
  model.summary.status = SolveStatus::kLimit;
  EXPECT_TRUE(Mentions(Predict(model, Table("x|0"))->notes, {"'limit'"}));
}

TEST(Predict, PicksAPointOfThePath) {
  Model model = Path();
  const Dataset input = Table("a,b|1,10");
  const auto at = [&](double lambda) { return Predict(model, input, {.lambda = lambda}); };
  EXPECT_TRUE(Refused(Predict(model, input), {"--lambda", "--cv"}));
  EXPECT_EQ(NumbersIn(*at(1)), (Numbers{6}));
  EXPECT_TRUE(at(1)->notes.empty());
  EXPECT_TRUE(Close(NumbersIn(*at(0.8)), {0.75 * 6 + 0.25 * 80}));
  EXPECT_TRUE(Mentions(at(0.8)->notes, {"interpolated"}));
  EXPECT_EQ(NumbersIn(*at(1.334)), (Numbers{5}));
  for (const double lambda : {2.0, 0.1, 0.0, -1.0, kNone, kEndless}) {
    EXPECT_TRUE(Refused(at(lambda), {"outside", "down to 0.2"}));
  }
  model.chosen = 2;
  EXPECT_EQ(NumbersIn(*Predict(model, input)), (Numbers{80}));
}

TEST(Predict, ScoresTheRowsThatHaveAResponse) {
  const auto scored = [](const char* table) {
    return Predict(Logistic({.weights = "w"}), Table(table), {.score = true});
  };
  const Predictions result = scored("x,w,y|2,3,yes|1,1,no|5,1,").value();
  EXPECT_EQ(result.table.rows, 3);
  EXPECT_TRUE(Mentions(result.notes, {"leave out 1 row"}));
  Numbers values;
  for (const Score& score : result.scores) {
    EXPECT_EQ(score.source, "test");
    values.push_back(score.value);
  }
  EXPECT_TRUE(
      Close(values, {0.75, 1, (3 * std::log1p(std::exp(-2)) + std::log1p(std::exp(1))) / 4}));
  EXPECT_TRUE(Mentions(scored("x,y|2,yes")->notes, {"unweighted"}));
  EXPECT_TRUE(Refused(scored("x|2"), {"'y'", "--y FILE"}));
  EXPECT_TRUE(Refused(scored("x,y|2,yes|1,Yes"), {"row 2", "'Yes'", "no, yes"}));
  EXPECT_TRUE(Refused(scored("x,y|2,"), {"no row can be scored"}));

  Dataset marked = WithWords(Sparse({{0, 0}, {9, 0}}), "label", {"b", "c"});
  marked.response = "label";
  EXPECT_EQ(Predict(Multinomial(), marked, {.score = true})->scores[0].value, 0.5);
}

using Shape = std::vector<int64_t>;

std::map<std::string, std::pair<Shape, Numbers>> Exported(const Model& model) {
  std::map<std::string, std::pair<Shape, Numbers>> arrays;
  for (const ExportedArray& array : ExportArrays(model)) {
    int64_t size = 1;
    for (const int64_t extent : array.shape) size *= extent;
    Numbers values(size, kNone);
    const int64_t width = array.shape.back();
    for (int64_t row = 0; row * width < size; ++row) {
      array.fill_row(row, std::span(values).subspan(row * width, width));
    }
    arrays[array.name] = {array.shape, values};
  }
  return arrays;
}

TEST(Export, WritesEachArrayInFull) {
  Model model = Path();
  model.path[1].objective = 7;
  model.path[2].gap = 0.5;
  model.cross_validation = {2, "deviance", {3, 2, 1}, {6, 5, 4}};
  using Arrays = decltype(Exported(model));
  EXPECT_EQ(Exported(model), (Arrays{{"lambda", {{3}, {4.0 / 3, 1, 0.2}}},
                                     {"coef", {{3, 2}, {0, 0, 2, 0, 0, 8}}},
                                     {"intercept", {{3}, {5, 4, 0}}},
                                     {"objective", {{3}, {0, 7, 0}}},
                                     {"gap", {{3}, {0, 0, 0.5}}},
                                     {"cv_mean", {{3}, {3, 2, 1}}},
                                     {"cv_standard_error", {{3}, {6, 5, 4}}}}));
  Arrays classes = Exported(Multinomial());
  EXPECT_EQ(classes["coef"], std::pair(Shape{1, 3, 2}, Numbers{1, 0, 0, 0, -1, 2}));
  EXPECT_EQ(classes["intercept"], std::pair(Shape{1, 3}, Numbers{0, 1, 0}));
  EXPECT_EQ(Exported(ModelOf(SpecFor("basis-pursuit"), Table("a,b,y|1,2,3"), {0}, {0, 4})),
            (Arrays{{"coef", {{2}, {0, 4}}}}));
}

}  // namespace
}  // namespace nadir::tables
