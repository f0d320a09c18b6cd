// What the driver gives every algorithm: divergence, repeatability, checkpoints and traces.
#include <algorithm>

#include "core/api/memory.h"
#include "core/api/verify.h"
#include "core/types/catalogue.h"
#include "proto/model_file.h"
#include "tests/core/solver/reference.h"

namespace nadir::samples {
namespace {

TEST(Driver, ReportsDivergenceWithTheBestPoint) {
  for (const char* problem : {"least-squares", "poisson", "logistic"}) {
    const Sample sample = Draw(problem);
    for (const char* algorithm : {"gradient", "heavy-ball", "nesterov", "ista", "fista"}) {
      for (const double step : {300.0, 1e300}) {
        SCOPED_TRACE(testing::Message() << problem << " by " << algorithm << " at " << step);
        Spec spec = SpecFor(problem, {.penalty = "l2", .lambda = {0.1, 0.01}});
        spec.solver.algorithm = algorithm;
        spec.solver.full_trace = true;
        spec.method.step = step;
        const Model model = Solved(spec, sample);
        EXPECT_EQ(Name(model.summary.status), "limit");
        EXPECT_TRUE(HasNote(model, "diverged"));
        EXPECT_EQ(model.path.size(), 1);
        EXPECT_NEAR(Objective(model.spec, sample, model.MainFit()), model.summary.objective, 1e-9);
        for (const TracePoint& point : model.trace)
          ASSERT_GE(point.objective, model.summary.objective);
      }
    }
  }
}

// Just past 2 / L the objective falls for a while, between two checks, before it takes off.
TEST(Driver, KeepsALowPointBetweenChecks) {
  Spec spec = SpecFor("least-squares");
  spec.solver = {.algorithm = "gradient", .full_trace = true};
  Sample sample = Draw("least-squares", {.columns = 1});
  for (Numbers& row : sample.x) row.push_back(row[0]);
  spec.method.step = 1.01;
  const Model model = Solved(spec, sample);
  EXPECT_TRUE(HasNote(model, "diverged"));
  for (const TracePoint& point : model.trace) ASSERT_GE(point.objective, model.summary.objective);
}

TEST(Driver, ARunThatIsCutShortIsNoWorseThanItsStart) {
  const Sample sample = Draw("least-squares", {.rows = 20, .columns = 18, .correlation = 0.99});
  const double start = Solved(SpecFor("lasso", {.lambda = {1e9}}), sample).summary.objective;
  Spec spec = SpecFor("least-squares");
  for (const std::string_view name : FittingAlgorithms(spec)) {
    for (const int64_t iterations : {1, 2, 9}) {
      spec.solver = {.algorithm = std::string(name), .max_iterations = iterations};
      EXPECT_LE(Solved(spec, sample).summary.objective, start * (1 + 1e-12)) << name << iterations;
    }
  }
}

TEST(Driver, AFitInABallThatIsCutShortIsNoWorseThanZero) {
  const Sample sample = Draw("l1-ball", {.rows = 8, .columns = 40});
  double start = 0;
  for (const double y : sample.y) start += y * y / 2;
  Spec spec = SpecFor("l1-ball");
  spec.recovery.radius = 100;
  for (const std::string_view name : FittingAlgorithms(spec)) {
    spec.solver = {.algorithm = std::string(name), .max_iterations = 1};
    EXPECT_LE(Solved(spec, sample).summary.objective, start * (1 + 1e-12)) << name;
  }
}

// A polynomial as ill-conditioned as NIST's Filip. Solved verifies each model.
TEST(Driver, AGapThatIsMostlyRoundingIsBorneOut) {
  Spec spec = SpecFor("least-squares");
  spec.solver = {.algorithm = "conjugate-gradient", .max_iterations = 2000};
  for (int rows = 70; rows < 90; ++rows) {
    Sample sample = Draw("least-squares", {.rows = rows, .columns = 10});
    for (int i = 0; i < rows; ++i) {
      const double t = -9 + 6.0 * i / rows;
      for (int j = 0; j < 10; ++j) sample.x[i][j] = std::pow(t, j + 1);
      sample.y[i] = std::tanh(2 * t + 13) + 0.05 * std::sin(i * i);
    }
    const Summary summary = Solved(spec, sample).summary;
    EXPECT_EQ(summary.status == SolveStatus::kOptimal, summary.gap <= 1e-6) << rows;
  }
}

TEST(Settings, ASearchRecoversFromAnyFirstStep) {
  const Sample sample = Draw("logistic");
  Spec spec = SpecFor("logistic", {.penalty = "l2", .lambda = {0.1}});
  for (const auto& [name, rule] : {std::pair{"gradient", "exact"},
                                   {"gradient", "backtracking"},
                                   {"ista", "backtracking"},
                                   {"fista", "backtracking"}}) {
    for (const MethodOptions& first : {MethodOptions{.step = 1e300}, {.lipschitz = 1e-320}}) {
      spec.solver = {.algorithm = name, .max_iterations = 2000};
      spec.method = first;
      spec.method.step_rule = rule;
      EXPECT_EQ(Name(Solved(spec, sample).summary.status), "optimal") << name << ' ' << rule;
    }
  }
}

TEST(Settings, StepsTooShortToMoveAreNamed) {
  Spec spec = SpecFor("least-squares");
  spec.solver.algorithm = "gradient";
  spec.method.step = 1e-30;
  EXPECT_TRUE(HasNote(Solved(spec, Draw("least-squares")), "too short"));
}

TEST(Settings, AConvexityThatWouldDoNothingIsRefused) {
  const Dataset dataset = AsDataset(Draw("ridge"));
  const std::vector<std::pair<std::string, MethodOptions>> idle = {
      {"gradient", {.step = 0.1}},
      {"gradient", {.step_rule = "exact"}},
      {"heavy-ball", {.momentum = 0.5}},
      {"sgd", {.step_rule = "constant"}},
      {"hogwild", {.step_rule = "decay"}}};
  for (const auto& [name, method] : idle) {
    Spec spec = SpecFor("ridge", {.lambda = {0.1}});
    spec.solver.algorithm = name;
    spec.method = method;
    EXPECT_EQ(Validate(spec, dataset), absl::OkStatus()) << name;
    spec.method.convexity = 0.1;
    EXPECT_NE(Validate(spec, dataset).message().find("no use for it"), std::string::npos) << name;
  }
}

// Three dense squares are alive while a factor is made.
TEST(Memory, CountsTheFactorsOfAdmm) {
  constexpr int64_t kSide = 20'000;
  Dataset dataset;
  dataset.rows = kSide;
  dataset.matrix = DenseMatrix{.columns = kSide};
  Spec spec = SpecFor("lasso", {.lambda = {0.1}});
  for (const char* name : {"admm", "symmetric-admm", "alternating-linearization"}) {
    spec.solver.algorithm = name;
    EXPECT_GE(EstimateMemory(spec, dataset, 1), 24 * kSide * kSide) << name;
  }
}

TEST(Driver, SynchronousAlgorithmsRepeatBitForBit) {
  const Dataset dataset = AsDataset(Draw("ridge", {.rows = 3000, .columns = 100}));
  Spec spec = SpecFor("ridge", {.lambda = {0.01}});
  for (const std::string_view name : FittingAlgorithms(spec)) {
    if (name == "hogwild" || name.starts_with("async")) continue;
    spec.solver = {.algorithm = std::string(name), .max_iterations = 4, .threads = 2, .seed = 7};
    EXPECT_EQ(Coefficients(Solved(spec, dataset)), Coefficients(Solved(spec, dataset))) << name;
  }
}

// Indicators of several groups each add up to the intercept, over enough rows for rounding to grow.
TEST(Driver, CertifiesIterativeFitsOfDependentSparseColumns) {
  Sample sample = Draw("least-squares", {.rows = 30'000, .columns = 12});
  for (Numbers& row : sample.x) {
    Numbers indicators(36);
    for (size_t j = 0; j < 12; ++j)
      indicators[3 * j + static_cast<size_t>(std::abs(row[j]) * 977) % 4 % 3] = 1;
    row = indicators;
  }
  const Dataset dataset = AsDataset(sample, Layout::kSparse);
  Spec spec = SpecFor("least-squares");
  const double optimum = Solved(spec, dataset).summary.objective;
  for (const char* name : {"gradient", "newton-cg"}) {
    spec.solver = {.algorithm = name, .tol = 1e-4, .max_iterations = 3};
    const Summary summary = Solved(spec, dataset).summary;
    EXPECT_NEAR(summary.gap, 1 - optimum / summary.objective, 1e-9) << name;
  }
}

TEST(Driver, AFullTraceHasMoreGapsAndTheSameResult) {
  const Sample sample = Draw("lasso", {.correlation = 0.9});
  Spec spec = SpecFor("lasso", {.lambda = {0.01}});
  spec.solver.algorithm = "ista";
  const Model plain = Solved(spec, sample);
  spec.solver.full_trace = true;
  const Model traced = Solved(spec, sample);
  const auto gaps = [](const Model& model) {
    return std::ranges::count_if(model.trace,
                                 [](const TracePoint& p) { return p.gap.has_value(); });
  };
  EXPECT_EQ(Coefficients(traced), Coefficients(plain));
  EXPECT_EQ(std::ssize(traced.trace), traced.summary.iterations);
  EXPECT_GT(gaps(traced), 2 * gaps(plain));
}

// Each checkpoint is a true model, and a solve that resumes from it does only what was left.
void ExpectResumable(const Spec& spec, const Dataset& dataset) {
  std::vector<std::string> checkpoints;
  int reports = 0;
  SolveHooks hooks{
      .on_progress = [&](const Progress&) { ++reports; },
      .wants_checkpoint = [] { return true; },
      .on_checkpoint = [&](const Model& model) { checkpoints.push_back(*SerializeModel(model)); }};
  const Model whole = Solved(spec, dataset, hooks);
  const int all_reports = reports;
  ASSERT_GE(checkpoints.size(), 4);
  hooks.wants_checkpoint = nullptr;
  for (const size_t k : {size_t{0}, checkpoints.size() / 2, checkpoints.size() - 1}) {
    SCOPED_TRACE(testing::Message() << spec.problem << " from checkpoint " << k);
    const Model checkpoint = *ParseModel(checkpoints[k]);
    EXPECT_EQ(CheckModel(checkpoint), absl::OkStatus());
    EXPECT_EQ(Name(checkpoint.summary.status), "limit");
    hooks.resume = &checkpoint;
    reports = 0;
    const Model resumed = Solved(spec, dataset, hooks);
    EXPECT_EQ(resumed.summary.status, whole.summary.status);
    EXPECT_EQ(resumed.summary.notes, whole.summary.notes);
    EXPECT_EQ(resumed.chosen, whole.chosen);
    EXPECT_GE(resumed.summary.iterations, checkpoint.summary.iterations);
    EXPECT_GE(resumed.summary.solve_seconds, checkpoint.summary.solve_seconds);
    EXPECT_TRUE(resumed.state.empty());
    ASSERT_EQ(resumed.path.size(), whole.path.size());
    for (size_t at = 0; at < whole.path.size(); ++at)
      EXPECT_NEAR(resumed.path[at].objective, whole.path[at].objective,
                  1e-6 * whole.path[at].objective);
    if (whole.cross_validation) {
      EXPECT_TRUE(Near(resumed.cross_validation->mean, whole.cross_validation->mean, 1e-3));
    }
    if (k + 1 == checkpoints.size()) {
      EXPECT_LT(3 * reports, all_reports);
    }
  }
}

TEST(Checkpoints, ResumePathsFoldsAndSingleRuns) {
  Spec tuned = SpecFor("logistic", {.penalty = "l1", .path = 8});
  tuned.tuning.cv = 5;
  tuned.solver.threads = 1;
  ExpectResumable(tuned, AsDataset(Draw("logistic", {.rows = 150})));
  ExpectResumable(SpecFor("huber", {.penalty = "mcp", .path = 20}), AsDataset(Draw("huber")));
  Spec slow = SpecFor("lasso", {.lambda = {0.01}});
  slow.solver.algorithm = "ista";
  ExpectResumable(slow, AsDataset(Draw("lasso", {.genotypes = true}), Layout::kGenotypes));
}

}  // namespace
}  // namespace nadir::samples
