// Completion within bounds, a general linear map, and the toolbox on them.
#include "core/types/catalogue.h"
#include "tests/core/nuclear/planted.h"

namespace nadir::planted {
namespace {

Spec Completion(double tolerance) {
  return {.problem = "complete", .solver = {.tol = tolerance}, .matrix = {.no_center = true}};
}

Spec Bounded(double epsilon, double tolerance) {
  Spec spec = Completion(tolerance);
  spec.recovery.epsilon = epsilon;
  return spec;
}

Spec General(int rows, int columns, double lambda, double tolerance) {
  return {.problem = "low-rank",
          .data = {.target = "y"},
          .linear = {.lambda = {lambda}},
          .solver = {.tol = tolerance},
          .matrix = {.shape = {1.0 * rows, 1.0 * columns}}};
}

// u diag(s) v'.
Numbers Filled(const Model& model, size_t rows, size_t columns) {
  const Numbers u = Exported(model, "u");
  const Numbers s = Exported(model, "s");
  const Numbers v = Exported(model, "v");
  Numbers matrix(rows * columns);
  for (size_t k = 0; k < matrix.size(); ++k) {
    for (size_t r = 0; r < s.size(); ++r)
      matrix[k] += u[k / columns * s.size() + r] * s[r] * v[k % columns * s.size() + r];
  }
  return matrix;
}

Dataset Measured(const Numbers& matrix, const Numbers& map) {
  Numbers y(map.size() / matrix.size());
  for (size_t k = 0; k < map.size(); ++k)
    y[k / matrix.size()] += map[k] * matrix[k % matrix.size()];
  Dataset dataset = AsDataset(map, std::ssize(matrix));
  dataset.columns.push_back({"y", Values(dataset.Own(std::move(y)))});
  return dataset;
}

Dataset NoisyWithHoles() {
  return AsDataset(
      WithHoles(Disturbed(LowRank(20, 14, 2), 1, Times(0.1, Gaussian(280, 6)), 7), 0.4), 14);
}

// Each reaches the optimum, and no earlier gap is below the true one.
void ExpectAllAlgorithmsAgree(Spec spec, const Dataset& dataset, size_t count) {
  const double best = Solved(spec, dataset).summary.objective;
  EXPECT_EQ(FittingAlgorithms(spec).size(), count);
  for (const std::string_view name : FittingAlgorithms(spec)) {
    spec.solver = {.algorithm = std::string(name), .tol = 1e-6};
    const Summary summary = Solved(spec, dataset).summary;
    EXPECT_EQ(summary.status, SolveStatus::kOptimal) << name;
    EXPECT_NEAR(summary.objective / best, 1, 3e-6) << name;
    for (const int64_t limit : {1, 3, 12}) {
      spec.solver.max_iterations = limit;
      const Summary early = Solved(spec, dataset).summary;
      EXPECT_GE(early.gap * std::max(early.objective, best), early.objective - best * (1 + 1e-8))
          << name;
    }
  }
}

TEST(BoundedCompletion, RecoversAPlantedMatrixFromAThirdOfItsEntries) {
  for (const auto& [rows, columns] : {std::pair{120, 90}, {90, 120}}) {
    const Numbers matrix = LowRank(rows, columns, 2);
    const Model model = Solved(Bounded(0, 1e-8), AsDataset(WithHoles(matrix, 2.0 / 3), columns));
    EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
    EXPECT_LE(model.summary.violation.value(), 1e-8);
    EXPECT_LT(LargestDifference(Filled(model, rows, columns), matrix), 1e-5);
  }
}

// The least nuclear norm of [1 1; 1 x] is 2, at x = 1. Within E of a constant c, it is at c - E.
TEST(BoundedCompletion, MatchesClosedForms) {
  EXPECT_NEAR(Solved(Bounded(0, 1e-6), AsDataset({1, 1, 1, kUnknown}, 2)).summary.objective, 2,
              1e-5);
  for (const double epsilon : {0.5, 3.0, 1e9}) {
    const Summary summary = Solved(Bounded(epsilon, 1e-8), AsDataset(Numbers(36, 3), 4)).summary;
    EXPECT_EQ(summary.status, SolveStatus::kOptimal);
    EXPECT_NEAR(summary.objective, 6 * std::max(3 - epsilon, 0.0), 1e-6);
  }
}

TEST(BoundedCompletion, HoldsEachEntryToItsOwnTolerance) {
  Dataset ratings{.rows = 3};
  const auto add = [&](const char* name, Numbers cells) {
    ratings.columns.push_back({name, Values(ratings.Own(std::move(cells)))});
  };
  add("i", {1, 2, 3});
  add("j", {1, 2, 3});
  add("value", {5, -4, 1});
  add("within", {0, 1.5, 2});
  Spec spec = Completion(1e-8);
  spec.data = {.rows = "i", .columns = "j", .values = "value"};
  spec.matrix.epsilon_column = "within";
  EXPECT_NEAR(Solved(spec, ratings).summary.objective, 5 + 2.5, 1e-6);
}

TEST(BoundedCompletion, EveryAlgorithmAgrees) {
  for (const double epsilon : {0.0, 0.15})
    ExpectAllAlgorithmsAgree(Bounded(epsilon, 1e-9), NoisyWithHoles(), 3);
}

TEST(PenalizedCompletion, EveryAlgorithmAgrees) {
  Spec spec = Completion(1e-9);
  spec.linear.lambda = {0.7};
  ExpectAllAlgorithmsAgree(spec, NoisyWithHoles(), 6);
}

TEST(GeneralLowRank, RecoversAPlantedMatrixFromFewerMeasurementsThanEntries) {
  const Numbers matrix = LowRank(20, 15, 2);
  const Model model = Solved(General(20, 15, 1e-3, 1e-6), Measured(matrix, Gaussian(60'000, 8)));
  EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
  EXPECT_LT(model.summary.iterations, 1000);
  EXPECT_LT(LargestDifference(Filled(model, 20, 15), matrix), 1e-4);
}

TEST(GeneralLowRank, ThresholdsUnderTheIdentityMap) {
  Numbers identity(36);
  for (size_t k = 0; k < 5; ++k) identity[7 * k] = 1;  // The last entry is not measured.
  const Model model = Solved(General(2, 3, 2, 1e-10), Measured({0, 7, 0, -1, 0, 0}, identity));
  EXPECT_LT(LargestDifference(Filled(model, 2, 3), {0, 5, 0, 0, 0, 0}), 1e-4);
  EXPECT_NEAR(model.summary.objective, (4 + 1) / 2.0 + 2 * 5, 1e-8);
}

TEST(GeneralLowRank, EveryAlgorithmAgrees) {
  for (const int64_t equations : {30, 90}) {
    const Dataset dataset = Measured(LowRank(6, 8, 2), Times(100, Gaussian(equations * 48, 8)));
    ExpectAllAlgorithmsAgree(General(6, 8, 3e4, 1e-9), dataset, 5);
  }
}

TEST(GeneralLowRank, IsFactoredOnlyIfFistaIsSlow) {
  const Dataset dataset = Measured(LowRank(44, 25, 2), Gaussian(1'210'000, 3));
  for (const auto& [lambda, algorithm] : {std::pair{3000.0, "fista"}, {1.0, "admm"}}) {
    Spec spec = General(44, 25, lambda, 1e-4);
    const Summary summary = Solved(spec, dataset).summary;
    EXPECT_EQ(summary.status, SolveStatus::kOptimal);
    EXPECT_EQ(summary.algorithm, algorithm);
    spec.solver.algorithm = "admm";
    EXPECT_NEAR(summary.objective / Solved(spec, dataset).summary.objective, 1, 1e-4);
  }
}

}  // namespace
}  // namespace nadir::planted
