// Completion through the core's API, against planted matrices and a plain dense iteration.
#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "core/api/predict.h"
#include "core/api/solve.h"
#include "core/api/verify.h"
#include "core/completion/factors.h"
#include "core/completion/offsets.h"
#include "core/spectral/svd.h"

namespace nadir {
namespace {

struct Planted {
  Block truth;
  Block seen;  // NaN where unknown.

  Planted(Index rows, Index columns, Index rank, double share, double noise) {
    std::mt19937 random(7);
    std::normal_distribution<double> normal;
    Block a(rows, rank);
    Block b(rank, columns);
    for (double& entry : a.reshaped()) entry = normal(random);
    for (double& entry : b.reshaped()) entry = normal(random);
    seen = truth = Product(a, b);
    for (double& entry : seen.reshaped())
      entry += std::bernoulli_distribution(share)(random) ? noise * normal(random) : NAN;
  }

  Dataset Data() const {
    return {.rows = seen.rows(),
            .matrix =
                DenseMatrix{seen.cols(), true, std::span<const double>(seen.data(), seen.size())}};
  }
  Block Misfit(const Block& x) const { return seen.array().isNaN().select(0, seen - x); }
};

Spec Complete(std::vector<double> lambdas, std::optional<double> tolerance = {}) {
  Spec spec{.problem = "complete"};
  spec.linear.lambda = std::move(lambdas);
  spec.matrix.no_center = true;
  spec.solver.tol = tolerance;
  return spec;
}

Model Solved(const Spec& spec, const Dataset& data, const SolveHooks& hooks = {}) {
  Model model = Solve(spec, data, hooks).value();
  const Verification verification = Verify(model, data).value();
  EXPECT_TRUE(verification.holds) << verification.discrepancy;
  return model;
}

Block LowRankPart(const Model& model) {
  const LowRankSolution x = LoadFactors(model.MainFit().annex);
  return Expand({x.u, x.s, x.v});
}

Block Filled(const Model& model, const Planted& planted) {
  const Dataset table = Predict(model, planted.Data(), {.transform = true}).value().table;
  Block filled(table.rows, table.columns.size());
  for (Index j = 0; j < filled.cols(); ++j) {
    for (Index i = 0; i < filled.rows(); ++i)
      filled(i, j) = At(std::get<Values>(table.columns[j].cells), i);
  }
  return filled;
}

double Objective(const Planted& planted, const Block& x, double lambda) {
  return planted.Misfit(x).squaredNorm() / 2 + lambda * ThinSvd(x).s.sum();
}

// Fills the holes with the last estimate and thresholds, over and over.
double ReferenceObjective(const Planted& planted, double lambda) {
  Block x = Block::Zero(planted.seen.rows(), planted.seen.cols());
  for (int step = 0; step < 600; ++step) x = Expand(Shrunk(ThinSvd(x + planted.Misfit(x)), lambda));
  return Objective(planted, x, lambda);
}

double ScoreOf(const Model& model, const std::string& source, const std::string& measure) {
  for (const Score& score : model.scores) {
    if (score.source == source && score.measure == measure) return score.value;
  }
  return NAN;
}

TEST(Completion, EveryAlgorithmReachesTheReferenceAndNoGapUnderstates) {
  for (const Planted& planted : {Planted(24, 14, 3, 0.6, 0.3), Planted(12, 30, 2, 0.6, 0.3)}) {
    const double best = ReferenceObjective(planted, 1.5);
    for (const char* name :
         {"auto", "fista", "admm", "symmetric-admm", "alternating-linearization"}) {
      Spec spec = Complete({1.5}, 1e-7);
      spec.solver.algorithm = name;
      spec.solver.full_trace = true;
      const Model model = Solved(spec, planted.Data());
      EXPECT_EQ(model.summary.status, SolveStatus::kOptimal) << name;
      EXPECT_EQ(model.summary.certificate, CertificateKind::kDualityGap);
      EXPECT_NEAR(model.summary.objective, best, 2e-7 * best) << name;
      EXPECT_NEAR(model.summary.objective, Objective(planted, LowRankPart(model), 1.5),
                  1e-9 * best);
      for (const TracePoint& point : model.trace)
        EXPECT_GE(point.gap.value_or(1) + 1e-12, 1 - best / point.objective) << name;
    }
  }
}

TEST(Completion, RecoversAPlantedMatrixAndItsRankFromAThirdOfIt) {
  const Planted planted(120, 100, 3, 0.33, 0);
  Spec exact = Complete({});
  exact.recovery.epsilon = 0;
  Spec at_rank = Complete({0}, 1e-7);
  at_rank.matrix.rank = 3;
  for (const Spec& spec : {Complete({1e-3}), exact, at_rank, Complete({})}) {
    const Model model = Solved(spec, planted.Data());
    EXPECT_LT((LowRankPart(model) - planted.truth).norm(), 1e-3 * planted.truth.norm());
    if (!spec.recovery.epsilon) {
      EXPECT_EQ(model.MainFit().quantities.at("rank"), 3);
    }
  }
}

TEST(Completion, FindsARankBeyondItsFirstWidthWithOrthonormalFactors) {
  const Model model = Solved(Complete({1}), Planted(120, 90, 4, 0.5, 1).Data());
  const LowRankSolution x = LoadFactors(model.MainFit().annex);
  EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
  EXPECT_GT(x.s.size(), 40);
  EXPECT_TRUE(Product(x.u.transpose(), x.u).isIdentity(1e-8));
  EXPECT_TRUE(Product(x.v.transpose(), x.v).isIdentity(1e-8));
}

TEST(Completion, ATinyLambdaOnNoiseReachesTheLeastNuclearNormThatFits) {
  const Planted planted(60, 40, 3, 0.3, 0.5);
  Spec exact = Complete({});
  exact.recovery.epsilon = 0;
  Spec tiny = Complete({1e-6});
  tiny.solver.max_iterations = 2000;
  const Model model = Solved(tiny, planted.Data());
  EXPECT_EQ(model.summary.algorithm, "admm");
  EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
  EXPECT_NEAR(model.summary.objective / Solved(exact, planted.Data()).summary.objective, 1e-6,
              1e-9);
}

TEST(Completion, OnlyACapThatBindsIsStationary) {
  const Planted planted(60, 50, 4, 0.5, 0.05);
  Spec spec = Complete({3});
  spec.matrix.rank = 4;
  EXPECT_EQ(Solved(spec, planted.Data()).summary.status, SolveStatus::kOptimal);
  spec.matrix.rank = 2;
  Model model = Solved(spec, planted.Data());
  EXPECT_EQ(model.summary.status, SolveStatus::kStationary);
  EXPECT_EQ(model.summary.certificate, CertificateKind::kStationarity);
  EXPECT_EQ(model.MainFit().quantities.at("rank"), 2);
  model.summary.certificate = CertificateKind::kDualityGap;
  EXPECT_FALSE(Verify(model, planted.Data())->holds);
}

TEST(Completion, TheScaleOfTheEntriesOnlyScalesTheObjective) {
  const Planted planted(30, 20, 2, 0.5, 0.2);
  const double plain = Solved(Complete({1}), planted.Data()).summary.objective;
  for (const double scale : {1e-90, 1e90}) {
    Planted scaled = planted;
    scaled.seen *= scale;
    const Model model = Solved(Complete({scale}), scaled.Data());
    EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
    EXPECT_NEAR(model.summary.objective / scale / scale, plain, 1e-4 * plain);
  }
}

TEST(Completion, OneRowConstantEntriesAndAHugeLambdaAreOptimal) {
  const Planted row(1, 9, 1, 1, 0);
  const double norm = row.seen.norm();
  EXPECT_NEAR(Solved(Complete({norm / 4}), row.Data()).summary.objective, norm * norm * 7 / 32,
              1e-4 * norm * norm);
  const Model empty = Solved(Complete({1e300}), row.Data());
  EXPECT_EQ(empty.summary.status, SolveStatus::kOptimal);
  EXPECT_EQ(empty.MainFit().quantities.at("rank"), 0);

  Planted constant(8, 6, 1, 0.7, 0);
  constant.seen = constant.seen.array() * 0 + 0.1;
  const Model model = Solved({.problem = "complete"}, constant.Data());
  EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
  EXPECT_TRUE(Filled(model, constant).isConstant(0.1, 0));
}

TEST(Completion, AMatrixTooLargeToProveSaysThatItsGapIsAnEstimate) {
  // Diagonal, so that the optimum is a soft threshold: 10 -> 8, 5 -> 3, and the rest 0.
  constexpr int kSize = 4200;
  Dataset data{.rows = kSize};
  std::vector<double> values(kSize, 1);
  values[7] = 10;
  values[4100] = -5;
  const Indices numbers = Consecutive(kSize + 1);
  data.matrix = SparseMatrix{kSize, numbers,
                             data.Own(std::vector<int32_t>(numbers.begin(), numbers.end() - 1)),
                             data.Own(values)};
  const Model model = Solved(Complete({2}), data);
  EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
  EXPECT_EQ(model.summary.certificate, CertificateKind::kEstimatedGap);
  EXPECT_NEAR(model.summary.objective, (kSize - 2 + 8) / 2.0 + 2 * 11, 1e-2);
}

TEST(Completion, HeldOutEntriesChooseALambdaThatBeatsTheOffsets) {
  const Planted planted(120, 80, 3, 0.3, 0.5);
  const Model model = Solved({.problem = "complete"}, planted.Data());
  EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
  EXPECT_LT(ScoreOf(model, "held-out", "rmse"), 0.5 * ScoreOf(model, "held-out", "baseline-rmse"));
  EXPECT_GT(ScoreOf(model, "held-out", "rmse"), 0.5);  // The noise, which only a leak could beat.
  EXPECT_LT((Filled(model, planted) - planted.truth).norm(), 0.35 * planted.truth.norm());
}

TEST(Completion, EachColumnOfATableMayHaveItsOwnUnits) {
  const Planted plain(150, 12, 2, 0.85, 0.05);
  const Array units = Array::LinSpaced(12, -7, 14).exp();
  const auto convert = [&](const Block& x) -> Block {
    return (x.array() + 40).matrix() * units.matrix().asDiagonal();
  };
  Planted mixed = plain;
  mixed.seen = convert(plain.seen);
  const Model model = Solved({.problem = "complete"}, mixed.Data());
  const Block filled = Filled(model, mixed);
  const Array errors = (filled - convert(plain.truth)).colwise().norm().transpose();
  EXPECT_LT((errors / units).matrix().norm(), 0.06 * plain.truth.norm());

  Spec spec{.problem = "complete", .svm = {.standardize = true}};
  spec.linear.lambda = {model.MainFit().lambda};
  EXPECT_TRUE(convert(Filled(Solved(spec, plain.Data()), plain)).isApprox(filled, 1e-4));
  spec.svm.standardize = false;
  EXPECT_EQ(Solved(spec, mixed.Data()).annex.Find("column_scale"), nullptr);

  Planted reversed = mixed;
  reversed.seen = mixed.seen.colwise().reverse();
  EXPECT_TRUE(Filled(model, reversed).colwise().reverse().isApprox(filled, 1e-4));
  EXPECT_NEAR(Predict(model, mixed.Data(), {.score = true})->scores[0].value,
              ScoreOf(model, "training", "rmse"), 1e-9);
  const Dataset best = Predict(model, {}, {.top = 1}).value().table;
  for (int64_t k = 0; k < best.rows; ++k) {
    const double expected = filled(std::get<Text>(best.columns[1].cells).codes[k],
                                   std::get<Text>(best.columns[2].cells).codes[k]);
    EXPECT_NEAR(At(std::get<Values>(best.columns[0].cells), k), expected, 1e-12 * expected);
  }
  Model damaged = model;
  damaged.annex.arrays["column_scale"] = Tensor::Of(std::vector<double>(11, 1));
  EXPECT_FALSE(CheckModel(damaged).ok());
}

TEST(Completion, OffsetsSolveTheirNormalEquations) {
  const KnownEntries entries{2, 3, {0, 2, 3}, {0, 1, 1}, Vector{{1, 5, 0}}};
  const Offsets offsets = FitOffsets(entries, {.matrix = {.offset_shrinkage = 2}});
  KnownEntries left = entries;
  offsets.SubtractFrom(left);
  EXPECT_EQ(offsets.mean, 2);
  EXPECT_NEAR(left.values[0] + left.values[1], 2 * offsets.rows[0], 1e-3);
  EXPECT_NEAR(left.values[1] + left.values[2], 2 * offsets.columns[1], 1e-3);
  EXPECT_EQ(offsets.columns[2], 0);
}

TEST(Completion, RowsInAnotherOrderAreFilledInAlike) {
  const Planted planted(40, 12, 2, 0.6, 0.1);
  Spec spec = Complete({0.5}, 1e-9);
  spec.matrix.no_center = false;
  const Model model = Solved(spec, planted.Data());
  Planted reversed = planted;
  reversed.seen = planted.seen.colwise().reverse();
  const Block filled = Filled(model, planted);
  EXPECT_EQ(planted.Misfit(filled).norm(), 0);
  EXPECT_TRUE(Filled(model, reversed).colwise().reverse().isApprox(filled, 1e-4));
}

TEST(Completion, APathResumesFromAnyCheckpointAndACancelledOneKeepsATrueGap) {
  const Planted planted(40, 30, 3, 0.5, 0.3);
  for (const Spec& spec : {Complete({1, 4}, 1e-7), Complete({}, 1e-7)}) {
    std::vector<Model> checkpoints;
    const Model whole =
        Solved(spec, planted.Data(),
               {.wants_checkpoint = [] { return true; },
                .on_checkpoint = [&](Model model) { checkpoints.push_back(std::move(model)); }});
    ASSERT_GT(checkpoints.size(), 1);
    for (const Model& checkpoint : checkpoints) {
      ASSERT_TRUE(CheckModel(checkpoint).ok());
      const Model resumed = Solved(spec, planted.Data(), {.resume = &checkpoint});
      EXPECT_EQ(resumed.path.size(), whole.path.size());
      EXPECT_NEAR(resumed.summary.objective / whole.summary.objective, 1, 2e-7);
    }
    for (const int polls : {0, 5, 40}) {
      std::atomic<int> left = polls;
      const Model cut = Solved(spec, planted.Data(), {.cancelled = [&] { return left-- <= 0; }});
      EXPECT_EQ(cut.summary.status, SolveStatus::kCancelled);
    }
  }
}

TEST(Completion, AWarmStartMustBeOfTheSameMatrixAndADamagedModelIsRefused) {
  const Planted planted(20, 15, 2, 0.6, 0.1);
  const Model model = Solved(Complete({1}, 1e-8), planted.Data());
  EXPECT_EQ(Solved(Complete({1}), planted.Data(), {.warm_start = &model}).summary.iterations, 1);
  EXPECT_FALSE(Validate(Complete({1}), Planted(20, 16, 2, 0.6, 0.1).Data(), &model).ok());
  EXPECT_FALSE(Verify(model, Planted(20, 15, 2, 0.6, 0.2).Data())->holds);
  for (const auto& [name, tensor] : model.annex.arrays) {
    Model damaged = model;
    damaged.annex.arrays[name] = Tensor::Of(std::vector<double>(tensor.size() + 1, 99));
    EXPECT_FALSE(CheckModel(damaged).ok()) << name;
  }
}

}  // namespace
}  // namespace nadir
