// The recovery problems, against closed forms, planted solutions and each other.
#include <cmath>
#include <numeric>

#include "core/api/verify.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

Spec RecoverySpec(const char* problem, RecoveryOptions options = {},
                  const char* algorithm = "auto") {
  Spec spec = SpecFor(problem);
  spec.recovery = options;
  spec.solver.tol = 1e-9;
  spec.solver.algorithm = algorithm;
  return spec;
}

// Sets y = A x.
Sample Planted(Sample sample, const Numbers& x) {
  for (int64_t i = 0; i < sample.rows(); ++i) {
    sample.y[i] = std::inner_product(x.begin(), x.end(), sample.x[i].begin(), 0.0);
  }
  return sample;
}

// With A = I, the answers are y shrunk towards 0: here by 1.
TEST(Recovery, TheIdentityGivesSoftThresholding) {
  const Sample sample{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {3, -2, 0.5}, {1, 1, 1}};
  const Model ball = Solved(RecoverySpec("l1-ball", {.radius = 3}), sample);
  EXPECT_TRUE(Near(Coefficients(ball), {2, -1, 0}, 1e-9));
  EXPECT_NEAR(ball.summary.objective, 1.125, 1e-9);
  const Model pursuit = Solved(RecoverySpec("basis-pursuit", {.epsilon = 1.5}), sample);
  EXPECT_TRUE(Near(Coefficients(pursuit), {2, -1, 0}, 1e-9));
  EXPECT_LE(pursuit.summary.violation.value(), 1e-12);

  EXPECT_TRUE(Near(Coefficients(Solved(RecoverySpec("l1-ball", {.radius = 1e12}), sample)),
                   sample.y, 1e-12));
  for (const Spec& spec :
       {RecoverySpec("l1-ball", {.radius = 0}), RecoverySpec("basis-pursuit", {.epsilon = 4})}) {
    const Model model = Solved(spec, sample);
    EXPECT_EQ(Name(model.summary.status), "optimal");
    EXPECT_TRUE(model.MainFit().indices.empty());
  }
}

// Solved() verifies each model. Two nearly equal columns leave a gap that is nothing but rounding.
TEST(Recovery, AGapMadeOfRoundingHolds) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    Sample sample = Draw("lasso", {.rows = 20, .columns = 20, .seed = seed});
    for (Numbers& row : sample.x) row[1] = row[0] + 1e-8 * row[1];
    for (const char* problem : {"linear-system", "basis-pursuit"}) {
      EXPECT_LT(std::abs(Solved(SpecFor(problem), sample, Layout::kRows).summary.gap), 1e-4);
    }
  }
}

TEST(Recovery, BasisPursuitFindsAPlantedSparseVector) {
  Numbers x(120);
  x[3] = 2;
  x[50] = -1;
  x[97] = 0.01;
  const Sample sample =
      Planted(Draw("lasso", {.rows = 80, .columns = 120, .density = 0.3, .correlation = 0}), x);
  for (const Layout layout : {Layout::kRows, Layout::kFloatRows, Layout::kSparse}) {
    const Model model = Solved(RecoverySpec("basis-pursuit"), sample, layout);
    EXPECT_EQ(Name(model.summary.status), "optimal");
    EXPECT_EQ(model.MainFit().indices, (std::vector<int64_t>{3, 50, 97}));
    EXPECT_TRUE(Near(Coefficients(model), x, 1e-10));
  }
}

// Each one's optimum is the other's constraint.
TEST(Recovery, TheBallAndBasisPursuitTraceOneCurve) {
  for (const int rows : {20, 90}) {
    const Sample sample = Draw("lasso", {.rows = rows, .columns = 45});
    for (const double radius : {0.05, 0.5, 1.5}) {
      const Model ball = Solved(RecoverySpec("l1-ball", {.radius = radius}), sample);
      const double epsilon = std::sqrt(2 * ball.summary.objective);
      const Model pursuit = Solved(RecoverySpec("basis-pursuit", {.epsilon = epsilon}), sample);
      EXPECT_EQ(Name(ball.summary.status), "optimal");
      EXPECT_EQ(Name(pursuit.summary.status), "optimal");
      EXPECT_NEAR(pursuit.summary.objective, radius, 1e-7);
    }
  }
}

// A combination of the rows is the shortest vector with its products.
TEST(Recovery, ALinearSystemGetsItsSolutionOfLeastNorm) {
  for (const int rows : {10, 30, 70}) {
    Sample sample = Draw("lasso", {.rows = rows, .columns = 30, .density = 0.3});
    sample.x[9] = sample.x[0];
    Numbers x(30);
    for (int j = 0; j < 30; ++j) x[j] = sample.x[2][j] - 3 * sample.x[7][j];
    for (const char* algorithm : {"direct", "conjugate-gradient"}) {
      for (const Layout layout : {Layout::kRows, Layout::kSparse}) {
        const Model model =
            Solved(RecoverySpec("linear-system", {}, algorithm), Planted(sample, x), layout);
        EXPECT_EQ(model.summary.algorithm, algorithm);
        EXPECT_EQ(Name(model.summary.status), "optimal") << algorithm << rows;
        EXPECT_TRUE(Near(Coefficients(model), x, 1e-5)) << algorithm << rows;
      }
    }
  }
}

// Two equal rows whose responses differ by 2 leave a residual of sqrt(2).
TEST(Recovery, ClashingRowsAreInfeasible) {
  for (const int rows : {8, 40}) {
    Sample sample = Planted(Draw("lasso", {.rows = rows, .columns = 20}), Numbers(20, 1));
    sample.x[1] = sample.x[0];
    sample.y[1] = sample.y[0] + 1;
    sample.y[0] -= 1;
    for (const Spec& spec :
         {RecoverySpec("linear-system"), RecoverySpec("linear-system", {}, "conjugate-gradient"),
          RecoverySpec("basis-pursuit"), RecoverySpec("basis-pursuit", {.epsilon = 1.41})}) {
      const Model model = Solved(spec, sample);
      EXPECT_EQ(Name(model.summary.status), "infeasible") << spec.problem << rows;
      EXPECT_TRUE(HasNote(model, "1.41421"));
    }
    const Model model = Solved(RecoverySpec("basis-pursuit", {.epsilon = 1.42}), sample);
    EXPECT_EQ(Name(model.summary.status), "optimal");
  }
}

TEST(Recovery, AnEarlyStopNeverOverstatesItsBound) {
  const Dataset dataset = AsDataset(Draw("lasso", {.rows = 20, .columns = 50}));
  for (const Spec& spec : {RecoverySpec("basis-pursuit"), RecoverySpec("l1-ball", {.radius = 1}),
                           RecoverySpec("linear-system", {}, "conjugate-gradient")}) {
    const double optimum = Solved(spec, dataset).summary.objective;
    for (int polls = 0; polls < 300; polls += 1 + polls / 4) {
      int left = polls;
      const Model model = Solved(spec, dataset, {.cancelled = [&] { return left-- <= 0; }});
      EXPECT_LE(model.summary.objective * (1 - model.summary.gap), optimum * (1 + 1e-8));
      const Model resumed = Solved(spec, dataset, {.warm_start = &model});
      EXPECT_NEAR(resumed.summary.objective, optimum, 1e-8 * optimum);
    }
  }
}

TEST(Recovery, VerifyRefusesOtherData) {
  Sample sample = Draw("lasso", {.rows = 20, .columns = 50});
  const Model pursuit = Solved(RecoverySpec("basis-pursuit"), sample);
  const Model system = Solved(RecoverySpec("linear-system"), sample);
  sample.y[4] += 1e-3;
  EXPECT_FALSE(Verify(pursuit, AsDataset(sample)).value().holds);
  EXPECT_FALSE(Verify(system, AsDataset(sample)).value().holds);
}

}  // namespace
}  // namespace nadir::samples
