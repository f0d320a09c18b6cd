// The graphical lasso, against its conditions of optimality and a planted graph.
#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>

#include "core/api/verify.h"
#include "core/types/catalogue.h"
#include "tests/core/graphical/samples.h"

namespace nadir::graphical::samples {
namespace {

Spec At(std::vector<double> lambdas, double tolerance = 1e-6) {
  return {.problem = "graphical-lasso",
          .linear = {.lambda = std::move(lambdas), .no_standardize = true},
          .solver = {.tol = tolerance}};
}

Spec Given(double lambda) {
  Spec spec = At({lambda});
  spec.matrix.covariance = true;
  return spec;
}

// Whatever its status, a model is sound and its claims hold.
Model Solved(const Spec& spec, const Dataset& data, SolveStatus status = SolveStatus::kOptimal,
             const SolveHooks& hooks = {}) {
  Model model = Solve(spec, data, hooks).value();
  EXPECT_EQ(Name(model.summary.status), Name(status)) << "gap " << model.summary.gap;
  EXPECT_EQ(Verify(model, data).value().discrepancy, "");
  return model;
}

void ExpectRefusal(const Spec& spec, const Dataset& data, std::string_view words,
                   const Model* warm_start = nullptr) {
  const std::string message(Validate(spec, data, warm_start).message());
  EXPECT_NE(message.find(words), std::string::npos) << message;
}

void ExpectNear(const Rows& a, const Rows& b, double tolerance) {
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < a.size(); ++j) ASSERT_NEAR(a[i][j], b[i][j], tolerance) << i << " " << j;
  }
}

// X^-1 - S is lambda times a subgradient of |X|.
void ExpectOptimal(const Rows& s, const Fit& fit, bool penalizes_diagonal, double tolerance) {
  const Rows x = Dense(fit);
  Rows w = x;
  ASSERT_TRUE(std::isfinite(InvertInPlace(w)));
  for (size_t i = 0; i < s.size(); ++i) {
    for (size_t j = 0; j < s.size(); ++j) {
      const double reach = i != j || penalizes_diagonal ? fit.lambda : 0;
      const double miss = x[i][j] == 0
                              ? std::abs(w[i][j] - s[i][j]) - reach
                              : std::abs(w[i][j] - s[i][j] - std::copysign(reach, x[i][j]));
      ASSERT_LE(miss, tolerance) << i << " " << j;
    }
  }
}

TEST(GraphicalLasso, RecoversAPlantedGraphAndItsComponents) {
  Spec spec = At({0.4});
  spec.linear.no_standardize = false;
  const Model model = Solved(spec, Table(Chains(3000, 500, -0.5, 100)));
  const Graph graph = GraphOf(model.MainFit().annex);
  EXPECT_EQ(graph.edges.size(), 495);
  EXPECT_EQ(CountComponents(graph), 5);
  for (const Edge& edge : graph.edges) {
    EXPECT_EQ(edge.second, edge.first + 1);
    EXPECT_LT(graph.PartialCorrelation(edge), 0);
  }
}

TEST(GraphicalLasso, EveryAlgorithmMeetsTheConditionsOfOptimality) {
  for (const int rows : {8, 60}) {
    const Rows x = Chains(rows, 12, 0.6, 7);
    for (const std::string_view algorithm : FindProblem("graphical-lasso")->algorithms) {
      for (const bool penalizes : {true, false}) {
        SCOPED_TRACE(testing::Message() << algorithm << " " << rows << " " << penalizes);
        Spec spec = At({0.4, 0.1}, 1e-11);
        spec.solver.algorithm = algorithm;
        spec.matrix.no_penalize_diagonal = !penalizes;
        for (const Fit& fit : Solved(spec, Table(x)).path)
          ExpectOptimal(Covariance(x), fit, penalizes, 1e-4);
      }
    }
  }
}

TEST(GraphicalLasso, SolvesWideAndDuplicatedDataAtTinyLambdas) {
  Rows x = Chains(25, 50);
  for (auto& row : x) row[3] = row[40], row[4] = -row[40], row[9] = row[1] + row[2];
  for (const double lambda : {0.3, 1e-2, 1e-4})
    ExpectOptimal(Covariance(x), Solved(At({lambda}, 1e-9), Table(x)).MainFit(), true, 1e-3);
}

TEST(GraphicalLasso, MovesGroupsOfDuplicatesTogether) {
  Rows x = Chains(40, 36, 0);
  for (auto& row : x) {
    for (size_t j = 12; j < row.size(); ++j) row[j] = row[j * j % 12];
  }
  Spec spec = At({1e-3}, 1e-7);
  spec.matrix.no_penalize_diagonal = true;
  EXPECT_LT(Solved(spec, Table(x)).summary.iterations, 400);
}

// At this size the inverse has a sparse and a dense part, and the gap comes from its bound.
TEST(GraphicalLasso, StoppedEarlyItIsDefiniteAndItsGapIsTrue) {
  const Rows x = Chains(100, 160, 0.7);
  const Rows s = Covariance(x);
  for (const double lambda : {0.5, 0.15}) {
    const double best =
        Objective(s, Dense(Solved(At({lambda}, 1e-12), Table(x)).MainFit()), lambda);
    for (const auto& [algorithm, iterations] :
         {std::pair("auto", 1), {"auto", 3}, {"admm", 2}, {"fista", 2}}) {
      Spec spec = At({lambda}, 1e-12);
      spec.solver.algorithm = algorithm;
      spec.solver.max_iterations = iterations;
      const Fit fit = Solved(spec, Table(x), SolveStatus::kLimit).MainFit();
      EXPECT_NEAR(Objective(s, Dense(fit), lambda), fit.objective, 1e-9);
      EXPECT_LE(fit.objective - best, 160 * fit.gap);
    }
  }
}

TEST(GraphicalLasso, CancelledAtAnyMomentItIsDefinite) {
  const Dataset data = Table(Chains(40, 30));
  Spec spec = At({0.3, 0.05}, 1e-12);
  spec.solver.threads = 1;
  for (int polls = 0; polls < 120; polls += 3) {
    int left = polls;
    const Model model =
        Solved(spec, data, SolveStatus::kCancelled, {.cancelled = [&] { return --left < 0; }});
    Rows x = Dense(model.path.back());
    EXPECT_TRUE(std::isfinite(InvertInPlace(x)));
  }
}

TEST(GraphicalLasso, CancelledBetweenChecksItKeepsItsProgress) {
  const Dataset data = Table(Chains(100, 60));
  const Spec spec = At({0.15}, 1e-12);
  int64_t done = 0;
  const Model stopped = Solved(spec, data, SolveStatus::kCancelled,
                               {.on_progress = [&](const Progress& now) { done = now.iteration; },
                                .cancelled = [&] { return done >= 2; }});
  EXPECT_NEAR(stopped.summary.objective, Solved(spec, data).summary.objective, 60 * 0.01);
}

TEST(GraphicalLasso, StepsThatAreTooLongEndInADefiniteMatrix) {
  Spec spec = At({0.05});
  spec.solver.algorithm = "fista";
  spec.method.step = 50;
  const Model model = Solved(spec, Table(Chains(40, 10)), SolveStatus::kLimit);
  EXPECT_NE(model.summary.notes.back().find("diverged"), std::string::npos);
}

TEST(GraphicalLasso, LambdaZeroIsTheInverseOrUnbounded) {
  Rows x = Chains(200, 60);
  Rows inverse = Covariance(x);
  InvertInPlace(inverse);
  Spec spec = At({0});
  spec.linear.no_standardize = false;
  ExpectNear(Dense(Solved(spec, Table(x)).MainFit()), inverse, 1e-9);
  Solved(spec, Table(Chains(60, 60)), SolveStatus::kUnbounded);
  for (auto& row : x) row[5] = row[1] - 3 * row[50] + 7;
  Solved(spec, Table(x), SolveStatus::kUnbounded);
  EXPECT_EQ(Solved(At({0.1, 0}), Table(x), SolveStatus::kUnbounded).path.size(), 2);
}

TEST(GraphicalLasso, AConstantColumnHasNoEdge) {
  Rows x = Chains(50, 5);
  for (auto& row : x) row[2] = 0.1;
  for (const bool standardizes : {true, false}) {
    Spec spec = At({0.1});
    spec.linear.no_standardize = !standardizes;
    const Model model = Solved(spec, Table(x));
    for (const Edge& edge : GraphOf(model.MainFit().annex).edges)
      EXPECT_TRUE(edge.first != 2 && edge.second != 2);
    EXPECT_NE(model.summary.notes.at(0).find("'c2'"), std::string::npos);
    spec.matrix.no_penalize_diagonal = true;
    Solved(spec, Table(x), standardizes ? SolveStatus::kOptimal : SolveStatus::kUnbounded);
    // With no edge to find, no step is needed, and a stop may come before any.
    spec.linear.lambda = {10};
    spec.solver.threads = 1;
    for (int polls = 0; polls < 5 && !standardizes; ++polls) {
      int left = polls;
      EXPECT_NE(Solve(spec, Table(x), {.cancelled = [&] { return --left < 0; }})->summary.status,
                SolveStatus::kOptimal);
    }
  }
}

TEST(GraphicalLasso, UnitsWeightsAndStorageChangeNothing) {
  Rows x = Chains(30, 6);
  Spec spec = At({0.1}, 1e-13);
  spec.linear.no_standardize = false;
  Rows repeated = x;
  repeated[1] = x[0];
  const Rows expected = Dense(Solved(spec, Table(repeated)).MainFit());

  Dataset sparse{.rows = 30};
  std::vector<int64_t> starts = {0};
  std::vector<int32_t> indices;
  std::vector<double> values;
  for (const auto& row : repeated) {
    for (int32_t j = 0; j < 6; ++j) indices.push_back(j), values.push_back(row[j]);
    starts.push_back(std::ssize(values));
  }
  sparse.matrix = SparseMatrix{6, starts, indices, std::span<const double>(values)};
  ExpectNear(Dense(Solved(spec, sparse).MainFit()), expected, 1e-5);

  for (auto& row : x) row[0] = 1e-80 * (row[0] + 1e4), row.push_back(1);
  x[0][6] = 2, x[1][6] = 0;
  spec.data.weights = "c6";
  Rows found = Dense(Solved(spec, Table(x)).MainFit());
  for (size_t j = 0; j < 6; ++j) found[0][j] *= 1e-80, found[j][0] *= 1e-80;
  ExpectNear(found, expected, 1e-5);
}

TEST(GraphicalLasso, CrossValidatesByTheHeldOutLikelihood) {
  Rows x = Chains(40, 8);
  Spec spec = At({1, 0.1, 1e-3}, 1e-13);
  spec.linear.no_standardize = false;
  const Rows halves[] = {{x.begin(), x.begin() + 20}, {x.begin() + 20, x.end()}};
  std::vector<double> deviances(3, 8 * std::log(2 * std::numbers::pi));
  for (const int fold : {0, 1}) {
    const Rows held_out = Covariance(halves[fold], Means(halves[1 - fold]));
    const Model model = Solved(spec, Table(halves[1 - fold]));
    for (int k = 0; k < 3; ++k) deviances[k] += Objective(held_out, Dense(model.path[k]), 0) / 2;
  }
  for (size_t i = 0; i < x.size(); ++i) x[i].push_back(i < 20 ? 1 : 2);
  spec.tuning.cv_folds = "c8";
  const Model model = Solved(spec, Table(x));
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(model.cross_validation->mean[k], deviances[k], 1e-6);
  EXPECT_EQ(model.chosen, 1);
}

TEST(GraphicalLasso, GoesOnFromACheckpointOrAWarmStart) {
  const Dataset data = Table(Chains(60, 30));
  Spec spec = At({}, 1e-10);
  spec.linear.path = 4;
  spec.tuning.cv = 3;
  std::vector<Model> checkpoints;
  const Model whole =
      Solved(spec, data, SolveStatus::kOptimal,
             {.wants_checkpoint = [] { return true; },
              .on_checkpoint = [&](Model model) { checkpoints.push_back(std::move(model)); }});
  EXPECT_EQ(whole.path[0].quantities.at("edges"), 0);
  for (size_t k = 0; k < checkpoints.size(); k += 3) {
    ASSERT_TRUE(CheckModel(checkpoints[k]).ok());
    const Model resumed = Solved(spec, data, SolveStatus::kOptimal, {.resume = &checkpoints[k]});
    EXPECT_EQ(resumed.chosen, whole.chosen);
    EXPECT_NEAR(resumed.summary.objective, whole.summary.objective, 1e-8);
  }
  const Spec one = At({whole.MainFit().lambda}, 1e-10);
  EXPECT_NEAR(Solved(one, data).summary.objective, whole.summary.objective, 1e-8);
  EXPECT_EQ(Solved(one, data, SolveStatus::kOptimal, {.warm_start = &whole}).summary.iterations, 1);
  Solved(one, Table(Chains(20, 30, -0.9)), SolveStatus::kOptimal, {.warm_start = &whole});
  ExpectRefusal(one, Table(Chains(60, 29)), "--warm-start", &whole);
}

TEST(GraphicalLasso, TakesACovarianceAndRefusesWhatIsNone) {
  const Rows x = Chains(10, 20);
  Rows s = Covariance(x);
  EXPECT_NEAR(Solved(Given(0.1), Table(s)).summary.objective,
              Solved(At({0.1}), Table(x)).summary.objective, 1e-4);
  Solved(Given(0), Table(s), SolveStatus::kUnbounded);
  Rows lowered = s;
  for (size_t i = 0; i < s.size(); ++i) {
    lowered[i][i] -= 1e-4;
    for (double& entry : s[i]) entry = std::round(1e3 * entry) / 1e3;
  }
  Solved(Given(0.1), Table(s));
  ExpectRefusal(Given(0.1), Table(lowered), "not positive semidefinite");
  ExpectRefusal(Given(0.1), Table({{1, 1.01}, {1.01, 1}}), "not positive semidefinite");
  ExpectRefusal(Given(0.1), Table({{1, 0}, {0, -1}}), "negative variance");
  ExpectRefusal(Given(0.1), Table({{1, 0.5}, {0.4, 1}}), "not symmetric");
  ExpectRefusal(Given(0.1), Table({{1, NAN}, {0.4, 1}}), "row 1, column 'c1'");
  ExpectRefusal(Given(0.1), Table(x), "not square");
  ExpectRefusal(At({0.1}), Table(s), "add --covariance");
  std::swap(s[0], s[1]);
  Solved(At({0.1}), Table(s));
  ExpectRefusal(At({0.1}), Table({{1, 2}}), "at least 2 rows");
}

TEST(GraphicalLasso, NoticesADamagedModelAndOtherData) {
  const Model model = Solved(At({0.1}), Table(Chains(50, 4)));
  EXPECT_FALSE(Verify(model, Table(Chains(49, 4))).value().holds);
  const auto damaged = [&](const char* name, Tensor tensor) {
    Model copy = model;
    copy.path[0].annex = ToAnnex({{1, 1, 1, 1}, {{0, 1, 0.5}}});
    copy.path[0].annex.arrays[name] = std::move(tensor);
    return !CheckModel(copy).ok();
  };
  EXPECT_FALSE(damaged("edges", Tensor::Of<float>({2, 3})));
  for (const float end : {4.0F, 2.0F, -1.0F, NAN})
    EXPECT_TRUE(damaged("edges", Tensor::Of<float>({2, end})));
  EXPECT_TRUE(damaged("diagonal", Tensor::Of<double>({1, 1, 1, 0})));
  EXPECT_TRUE(damaged("values", Tensor::Of<double>({1, 1})));
}

}  // namespace
}  // namespace nadir::graphical::samples
