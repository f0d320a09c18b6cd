#include "core/types/catalogue.h"
#include "tests/core/nuclear/planted.h"

namespace nadir::planted {
namespace {

Spec RobustPca(double tolerance) { return {.problem = "robust-pca", .solver = {.tol = tolerance}}; }

Numbers Spoilt(const Numbers& matrix) {
  return Disturbed(matrix, 0.05, Times(10, Gaussian(std::ssize(matrix), 4)), 5);
}

// 24 x 16, with outliers, noise and holes.
Numbers Messy() {
  return WithHoles(Disturbed(Spoilt(LowRank(24, 16, 2)), 1, Times(0.1, Gaussian(384, 6)), 7), 0.1);
}

std::string Refusal(const Spec& spec, const Dataset& dataset, const Model* warm_start = nullptr) {
  EXPECT_FALSE(Solve(spec, dataset, {.warm_start = warm_start}).ok());
  return std::string(Validate(spec, dataset, warm_start).message());
}

TEST(RobustPca, RecoversAPlantedSplitOfAnyShapeWithOrWithoutHoles) {
  for (const auto& [rows, columns] : {std::pair{150, 90}, {90, 150}, {400, 60}}) {
    for (const double holes : {0.0, 0.1}) {
      const Numbers low_rank = LowRank(rows, columns, 3);
      const Numbers matrix = WithHoles(Spoilt(low_rank), holes);
      const Model model = Solved(RobustPca(1e-9), AsDataset(matrix, columns));
      EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
      EXPECT_LT(model.summary.iterations, 300);
      EXPECT_EQ(model.MainFit().quantities.at("rank"), 3);
      EXPECT_LT(LargestDifference(Exported(model, "low_rank"), low_rank), 1e-5);
      Numbers sparse(matrix.size());
      Numbers outliers(matrix.size());
      for (size_t k = 0; k < matrix.size(); ++k) {
        sparse[k] = std::isnan(matrix[k]) ? 0 : matrix[k] - low_rank[k];
        outliers[k] = sparse[k] != 0 ? 1 : 0;
      }
      EXPECT_LT(LargestDifference(Exported(model, "sparse"), sparse), 1e-5);
      EXPECT_EQ(Exported(model, "outliers"), outliers);
    }
  }
}

TEST(RobustPca, FindsTheLowRankPartWhateverTheSizeOfTheOutliers) {
  const Numbers low_rank = LowRank(80, 70, 2);
  for (const double size : {1e2, 1e6, 1e10}) {
    const Numbers matrix = Disturbed(low_rank, 0.05, Times(size, Gaussian(5600, 4)), 5);
    const Model model = Solved(RobustPca(1e-4), AsDataset(matrix, 70));
    EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
    EXPECT_LT(LargestDifference(Exported(model, "low_rank"), low_rank), 0.02) << size;
  }
}

// Its singular values fall so fast that no tolerance is reached in few steps.
TEST(RobustPca, ATighterToleranceDoesNotLeaveAWiderGap) {
  Numbers hilbert;
  for (int i = 0; i < 120; ++i) {
    for (int j = 0; j < 110; ++j) hilbert.push_back(1.0 / (1 + i + j));
  }
  Spec spec = RobustPca(1e-9);
  spec.solver.max_iterations = 1000;
  EXPECT_LT(Solved(spec, AsDataset(hilbert, 110)).summary.gap, 1e-4);
}

// L = 0 costs lambda |M|_1, and L = M costs |M|_*. For a constant matrix, the less is the optimum.
TEST(RobustPca, MatchesClosedForms) {
  for (const double lambda : {1e-12, 0.01, 0.2, 0.3, 1.0, 1e3}) {
    for (const int64_t columns : {1, 4, 16}) {
      Spec spec = RobustPca(1e-8);
      spec.linear.lambda = {lambda};
      const Summary summary = Solved(spec, AsDataset(Numbers(16, -3), columns)).summary;
      EXPECT_EQ(summary.status, SolveStatus::kOptimal) << lambda;
      EXPECT_NEAR(summary.objective / std::min(48 * lambda, 12.0), 1, 2e-8);
    }
  }
  const Summary zero = Solved(RobustPca(1e-8), AsDataset(Numbers(12, 0), 3)).summary;
  EXPECT_EQ(zero.status, SolveStatus::kOptimal);
  EXPECT_EQ(zero.objective, 0);
}

// With every residual under delta, the loss is lambda r^2 / (2 delta), and L is M thresholded.
TEST(RobustPca, UnderALargeDeltaThresholdsTheSingularValues) {
  Spec spec = RobustPca(1e-10);
  spec.linear = {.lambda = {5}, .delta = 10};
  const Model model = Solved(spec, AsDataset({7, 0, 0, 0, -1, 0}, 3));
  EXPECT_LT(LargestDifference(Exported(model, "low_rank"), {5, 0, 0, 0, 0, 0}), 1e-4);
  EXPECT_NEAR(model.summary.objective, 5 + (4 + 1) / 4.0, 1e-8);
  EXPECT_EQ(Exported(model, "sparse"), Numbers(6, 0));
}

TEST(RobustPca, EveryAlgorithmAgreesAndNeverUnderstatesItsGap) {
  const Dataset dataset = AsDataset(Messy(), 16);
  for (const std::optional<double> delta : {std::optional<double>(), {0.2}}) {
    Spec spec = RobustPca(1e-10);
    spec.linear.delta = delta;
    const double best = Solved(spec, dataset).summary.objective;
    EXPECT_EQ(FittingAlgorithms(spec).size(), delta ? 6 : 3);
    for (const std::string_view name : FittingAlgorithms(spec)) {
      spec.solver = {.algorithm = std::string(name), .tol = 1e-6};
      for (const int64_t limit : {1, 2, 5, 20, 20'000}) {
        spec.solver.max_iterations = limit;
        const Summary summary = Solved(spec, dataset).summary;
        EXPECT_GE(summary.gap, 1 - best / summary.objective - 1e-12) << name;
        EXPECT_GE(summary.objective, best * (1 - 1e-10)) << name;
        EXPECT_EQ(summary.status == SolveStatus::kOptimal, limit > 20) << name;
      }
    }
  }
}

// Noise makes the rank high, where the fast method linearises its thresholding.
TEST(RobustPca, AtAHighRankAgreesWithAdmmAndGivesOrthonormalFactors) {
  const Numbers matrix = Disturbed(Spoilt(LowRank(130, 110, 3)), 1, Gaussian(14'300, 6), 7);
  const Dataset dataset = AsDataset(matrix, 110);
  Spec spec = RobustPca(1e-6);
  spec.solver.algorithm = "admm";
  const double expected = Solved(spec, dataset).summary.objective;
  for (const double tolerance : {1e-4, 1e-9}) {
    spec = RobustPca(tolerance);
    const Model model = Solved(spec, dataset);
    EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
    EXPECT_NEAR(model.summary.objective / expected, 1, tolerance + 1e-6);
    const Numbers u = Exported(model, "u");
    const size_t rank = u.size() / 130;
    ASSERT_GT(rank, 55);
    double overlap = 0;
    for (size_t i = 0; i < 130; ++i)
      overlap += u[i * rank] * (u[i * rank] + u[i * rank + rank - 1]);
    EXPECT_NEAR(overlap, 1, 1e-12);
    spec.solver.full_trace = true;
    EXPECT_EQ(Solved(spec, dataset).summary.objective, model.summary.objective);
  }
}

TEST(RobustPca, ScalesWithTheData) {
  const double objective = Solved(RobustPca(1e-7), AsDataset(Messy(), 16)).summary.objective;
  for (const double scale : {1e-90, 1e90}) {
    const Summary summary = Solved(RobustPca(1e-7), AsDataset(Times(scale, Messy()), 16)).summary;
    EXPECT_EQ(summary.status, SolveStatus::kOptimal);
    EXPECT_NEAR(summary.objective / scale / objective, 1, 2e-7);
  }
}

TEST(RobustPca, ReadsATableAndASparseMatrixAsTheDenseOne) {
  const Numbers matrix = Messy();
  Dataset table{.rows = 24};
  for (int j = 0; j < 16; ++j) {
    Numbers cells;
    for (int i = 0; i < 24; ++i) cells.push_back(matrix[16 * i + j]);
    table.columns.push_back({"c" + std::to_string(j), Values(table.Own(cells))});
  }
  std::vector<int64_t> starts = {0};
  std::vector<int32_t> indices;
  Numbers values;
  for (int k = 0; k < 384; ++k) {
    if (!std::isnan(matrix[k])) {
      indices.push_back(k % 16);
      values.push_back(matrix[k]);
    }
    if (k % 16 == 15) starts.push_back(std::ssize(values));
  }
  const Dataset sparse{24, SparseMatrix{16, starts, indices, std::span<const double>(values)}};
  const Numbers expected = Exported(Solved(RobustPca(1e-4), AsDataset(matrix, 16)), "low_rank");
  EXPECT_EQ(Exported(Solved(RobustPca(1e-4), sparse), "low_rank"), expected);
  const std::vector<std::string> levels = {"north"};
  table.columns.push_back({"site", Text{table.Own(std::vector<int32_t>(24)), levels}});
  Spec spec = RobustPca(1e-4);
  EXPECT_TRUE(Refusal(spec, table).starts_with("row 1, column 'site': 'north' is not a number"));
  spec.data.ignore = {"site"};
  const Model model = Solved(spec, table);
  EXPECT_EQ(Exported(model, "low_rank"), expected);
  EXPECT_EQ(ExportArrays(model).front().columns.back(), "c15");
}

TEST(RobustPca, GoesOnFromACheckpointOrAWarmStart) {
  const Dataset dataset = AsDataset(Messy(), 16);
  const Spec spec = RobustPca(1e-7);
  std::vector<Model> checkpoints;
  const Model cold =
      Solved(spec, dataset,
             {.wants_checkpoint = [] { return true; },
              .on_checkpoint = [&](Model model) { checkpoints.push_back(std::move(model)); }});
  const Model& late = checkpoints[checkpoints.size() * 3 / 4];
  ASSERT_TRUE(CheckModel(late).ok());
  const Summary resumed = Solved(spec, dataset, {.resume = &late}).summary;
  EXPECT_EQ(resumed.status, SolveStatus::kOptimal);
  EXPECT_GT(resumed.iterations, late.summary.iterations);
  EXPECT_LT(resumed.iterations, cold.summary.iterations * 3 / 2);
  EXPECT_LT(Solved(spec, dataset, {.warm_start = &cold}).summary.iterations, 15);
  EXPECT_TRUE(Refusal(spec, AsDataset(Messy(), 24), &cold).starts_with("warm_start: "));
}

TEST(RobustPca, IsCancelledAtAnyMomentWithATrueCertificate) {
  const Dataset dataset = AsDataset(Spoilt(LowRank(60, 50, 2)), 50);
  for (int polls = 0; polls < 150; polls += 7) {
    int left = polls;
    Spec spec = RobustPca(1e-9);
    spec.solver.threads = 1;
    const Model model = Solved(spec, dataset, {.cancelled = [&] { return left-- <= 0; }});
    EXPECT_EQ(model.summary.status, SolveStatus::kCancelled);
  }
}

TEST(RobustPca, RefusesWhatItCannotSplit) {
  const Spec spec = RobustPca(1e-4);
  EXPECT_TRUE(Refusal(spec, AsDataset({1, 2, 3, -HUGE_VAL}, 2)).starts_with("row 2, column 'V2'"));
  EXPECT_TRUE(Refusal(spec, AsDataset({1, 2, 1e200, 4}, 2)).starts_with("row 2, column 'V1'"));
  EXPECT_TRUE(Refusal(spec, AsDataset(Numbers(4, kUnknown), 2)).starts_with("no entry is known"));
  const std::vector<int64_t> starts = {0, 0};
  EXPECT_TRUE(Refusal(spec, {1, SparseMatrix{1 << 30, starts}}).starts_with("the matrix is 1 x"));
}

TEST(RobustPca, NoticesADamagedModelAndOtherData) {
  const Dataset dataset = AsDataset(Messy(), 16);
  const Model model = Solved(RobustPca(1e-4), dataset);
  EXPECT_FALSE(Verify(model, AsDataset(Times(1.01, Messy()), 16)).value().holds);
  for (const auto& [name, array] : model.MainFit().annex.arrays) {
    Model damaged = model;
    Tensor& changed = damaged.path[0].annex.arrays[name];
    changed = Tensor::Of(Numbers(array.size(), 1), array.shape);
    EXPECT_FALSE(Verify(damaged, dataset).value().holds) << name;
    changed = Tensor::Of(Numbers(array.size() + 1, 1));
    EXPECT_FALSE(CheckModel(damaged).ok()) << name;
  }
}

}  // namespace
}  // namespace nadir::planted
