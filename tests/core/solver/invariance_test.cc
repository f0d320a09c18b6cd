// Changes to the data or the request that must not change the model.
#include <algorithm>
#include <cmath>
#include <locale>
#include <random>

#include "core/api/predict.h"
#include "proto/model_file.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

constexpr double kSame = 2e-5;

class Invariance : public testing::TestWithParam<std::pair<std::string, std::string>> {
 protected:
  Invariance() {
    spec.linear.penalty = GetParam().second;
    if (GetParam().second != "none") spec.linear.lambda = {0.02};
    spec.solver.tol = 1e-11;
    if (spec.problem == "lad") spec.solver.tol = 1e-9;
  }

  Numbers Fitted(const Sample& data, Layout layout = Layout::kRows) const {
    return Coefficients(Solved(spec, data, layout));
  }

  Spec spec = SpecFor(GetParam().first);
  Sample sample = Draw(spec.problem, {.rows = 201, .density = 0.3});
};

INSTANTIATE_TEST_SUITE_P(
    Solver, Invariance,
    testing::Values(std::pair("lasso", "l1"), std::pair("lasso", "mcp"), std::pair("ridge", "l2"),
                    std::pair("least-squares", "none"), std::pair("huber", "l1"),
                    std::pair("logistic", "none"), std::pair("logistic", "l1"),
                    std::pair("multinomial", "elastic-net"), std::pair("poisson", "l2")));

TEST_P(Invariance, ToTheFormOfTheData) {
  const Numbers wanted = Fitted(sample);
  for (const Layout layout :
       {Layout::kTable, Layout::kColumns, Layout::kFloatRows, Layout::kSparse}) {
    EXPECT_TRUE(Near(Fitted(sample, layout), wanted, kSame)) << static_cast<int>(layout);
  }
}

TEST_P(Invariance, ToPackingGenotypesWithMissingCalls) {
  sample = Draw(spec.problem, {.rows = 101, .genotypes = true});
  Sample filled = sample;
  double others = 0;
  for (int64_t i = 2; i < sample.rows(); ++i) others += sample.x[i][3];
  for (const int i : {0, 1}) {
    sample.x[i][3] = NAN;
    filled.x[i][3] = others / 99;
  }
  EXPECT_TRUE(Near(Fitted(sample, Layout::kGenotypes), Fitted(filled), kSame));
  for (const double weight : {0, 3}) {
    filled.weights[7] = filled.weights[100] = weight;
    filled.x[0][3] = filled.x[1][3] = 1;
    EXPECT_TRUE(Near(Fitted(filled, Layout::kGenotypes), Fitted(filled), kSame)) << weight;
  }
}

TEST_P(Invariance, ToSavingAndLoadingUnderAnotherLocale) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const Dataset dataset = AsDataset(sample, Layout::kTable);
  const auto predicted = [&](const Model& model) {
    const Predictions predictions = Predict(model, dataset).value();
    const auto& values = std::get<Values>(predictions.table.columns.back().cells);
    Numbers numbers;
    for (int64_t i = 0; i < dataset.rows; ++i) numbers.push_back(At(values, i));
    return numbers;
  };
  const Model model = Solved(spec, dataset);
  const std::string saved = SerializeModel(model).value();
  const std::locale before = std::locale::global(std::locale(std::locale(), new DecimalComma));
  const absl::StatusOr<Model> loaded = ParseModel(saved);
  std::locale::global(before);
  EXPECT_EQ(predicted(loaded.value()), predicted(model));
}

TEST_P(Invariance, ToTheOrderOfRows) {
  Sample shuffled = sample;
  std::shuffle(shuffled.x.begin(), shuffled.x.end(), std::mt19937(3));
  std::shuffle(shuffled.y.begin(), shuffled.y.end(), std::mt19937(3));
  EXPECT_TRUE(Near(Fitted(shuffled), Fitted(sample), kSame));
}

TEST_P(Invariance, ToWeighingInsteadOfRepeatingAndDeleting) {
  if (spec.problem == "huber") spec.linear.delta = 1;
  Sample listed;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    sample.weights[i] = static_cast<double>(i % 3);
    for (int64_t copy = 0; copy < i % 3; ++copy) {
      listed.x.push_back(sample.x[i]);
      listed.y.push_back(sample.y[i]);
      listed.weights.push_back(1);
    }
  }
  sample.x[0][0] = 1e9;  // In a row of weight 0.
  EXPECT_TRUE(Near(Fitted(sample), Fitted(listed), kSame));
}

TEST_P(Invariance, ToAColumnsUnitsAndOffset) {
  const Numbers wanted = Fitted(sample);
  for (Numbers& row : sample.x) row[0] = 1000 * row[0] + 1e9;
  for (const Layout layout : {Layout::kRows, Layout::kTable, Layout::kSparse}) {
    Numbers got = Fitted(sample, layout);
    for (size_t k = 0; k < got.size(); k += sample.columns()) got[k] *= 1000;
    EXPECT_TRUE(Near(got, wanted, kSame)) << static_cast<int>(layout);
  }
}

TEST_P(Invariance, ToWhichOtherLambdasAreSolved) {
  if (GetParam().second == "none") spec.linear.penalty = "l1";
  spec.linear.lambda.clear();
  const Model path = Solved(spec, sample);
  ASSERT_EQ(path.path.size(), 100);
  EXPECT_FALSE(path.chosen);
  EXPECT_NEAR(path.path.back().lambda / path.path[0].lambda, 1e-4, 1e-12);
  spec.linear.lambda = {path.path[20].lambda};
  EXPECT_TRUE(Near(Fitted(sample), Coefficients(path, &path.path[20]), kSame));
}

}  // namespace
}  // namespace nadir::samples
