// Each operator against its definition, its derivative and its transpose; and the optimum of a
// linear model against the closed form.
#include <gtest/gtest.h>

#include "core/assimilation/cost_forms.h"
#include "core/forms/smooth.h"
#include "core/linalg/cholesky.h"
#include "core/linalg/parallel.h"
#include "core/types/catalogue.h"
#include "tests/core/assimilation/twin.h"
#include "tests/core/solver/samples.h"

namespace nadir::assimilation {
namespace {

using samples::Near;
using twin::Noise;
using twin::State;
using twin::Twin;

Vector Random(Index size, unsigned seed) { return AsVector(Noise(size, seed)); }
State Plain(const Vector& x) { return {x.begin(), x.end()}; }

State Stepped(const Dynamics& dynamics, const State& x) {
  State next(x.size());
  dynamics.Step(0, x, next);
  return next;
}

Attachment Attached(const Block& matrix, bool sparse) {
  State numbers;
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) {
      if (!sparse) numbers.push_back(matrix(i, j));
      if (sparse && matrix(i, j) != 0)
        numbers.insert(numbers.end(), {1.0 * i, 1.0 * j, matrix(i, j)});
    }
  }
  const Index width = sparse ? 3 : matrix.cols();
  return {matrix.rows(), matrix.cols(), sparse,
          Tensor::Of(numbers, {std::ssize(numbers) / width, width})};
}

Block Tabulated(Index size, const std::function<double(Index, Index)>& entry) {
  Block matrix(size, size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) matrix(i, j) = entry(i, j);
  }
  return matrix;
}

Block LopsidedStep(Index size) {
  return Tabulated(size, [=](Index i, Index j) {
    return j == (i + 1) % size ? 0.7 : j == (3 * i) % size ? 0.05 * (i % 7) : 0;
  });
}

TEST(Dynamics, Lorenz96IsRungeKuttaAtAnySize) {
  SetThreads(2);
  for (const int size : {1, 2, 3, 4, 7, 40, 479, 481, 985, 1500, 30'011}) {
    SCOPED_TRACE(size);
    const auto lorenz = MakeLorenz96(size, 0.05, 8);
    const State x = Plain(4 * Random(size, size));
    EXPECT_TRUE(Near(Stepped(*lorenz, x), twin::LorenzStep(x), 1e-13));
    EXPECT_EQ(CheckDynamics(*lorenz, x), absl::OkStatus());
  }
}

TEST(Dynamics, AdvectionDiffusionMovesAndSpreadsAPoint) {
  State point(12);
  point[0] = 1;
  // Right at 2 and up at 1, on 3 rows of 4 whose edges join.
  EXPECT_TRUE(Near(Stepped(*MakeAdvectionDiffusion({3, 4}, 0.1, 2, -1, 0.5), point),
                   {0.5, 0.25, 0, 0.05, 0.05, 0, 0, 0, 0.15, 0, 0, 0}, 1e-15));
  for (const Grid grid : {Grid{1, 1}, {1, 9}, {9, 1}, {2, 2}, {5, 23}, {250, 260}}) {
    EXPECT_EQ(CheckDynamics(*MakeAdvectionDiffusion(grid, 0.1, -2, 3, 0.5), Noise(grid.size(), 1)),
              absl::OkStatus());
  }
}

TEST(Dynamics, ALinearStepIsItsMatrix) {
  const Block matrix = LopsidedStep(11);
  for (const bool sparse : {false, true}) {
    const auto step = MakeLinearStep(Attached(matrix, sparse));
    EXPECT_TRUE(
        Near(Stepped(*step, Noise(11, 1)), Plain(matrix.lazyProduct(Random(11, 1))), 1e-15));
    EXPECT_EQ(CheckDynamics(*step, Noise(11, 2)), absl::OkStatus());
  }
}

Block MatrixOf(const AssimilationOptions& options, const Annex& annex, Grid grid) {
  Covariance covariance = Covariance::Of(options, annex, grid).value();
  std::vector<std::string> notes;
  EXPECT_EQ(covariance.Factor(notes), absl::OkStatus());
  const Vector u = Random(grid.size(), 1);
  const Vector w = Random(grid.size(), 2);
  const Vector x = covariance.RootTimes(u);
  EXPECT_NEAR(x.dot(w), u.dot(covariance.RootTransposeTimes(w)), 1e-11);
  EXPECT_TRUE(Near(Plain(covariance.RootTimes(covariance.SolveRoot(x))), Plain(x), 1e-9));
  Block matrix(grid.size(), grid.size());
  for (Index j = 0; j < grid.size(); ++j)
    matrix.col(j) =
        covariance.RootTimes(covariance.RootTransposeTimes(Vector::Unit(grid.size(), j)));
  return matrix;
}

TEST(Covariance, ALengthGivesTheStatedCorrelation) {
  constexpr double kLength = 1.5;
  const auto wrapped = [](Index apart, Index count) {
    double sum = 0;
    for (Index lap = -100; lap <= 100; ++lap) {
      const double d = std::abs(apart + lap * count);
      sum += (1 + d * std::tanh(1 / kLength)) * std::exp(-d / kLength);
    }
    return sum;
  };
  for (const Grid grid : {Grid{1, 70}, {9, 4}, {3, 1}}) {
    const Block wanted = Tabulated(grid.size(), [&](Index i, Index j) {
      return 4 * wrapped(i / grid.columns - j / grid.columns, grid.rows) / wrapped(0, grid.rows) *
             wrapped(i - j, grid.columns) / wrapped(0, grid.columns);
    });
    const Block found = MatrixOf({.background_sigma = 2, .correlation_length = kLength}, {}, grid);
    EXPECT_LT((found - wanted).norm(), 1e-11);
  }
}

TEST(Covariance, AGivenMatrixMayBeSparseOrSingular) {
  const Block root = LopsidedStep(30);
  Block fixed = root.lazyProduct(root.transpose());
  fixed.row(4).setZero();
  fixed.col(4).setZero();
  const Block members = Random(150, 3).reshaped(30, 5);
  const Block diagonal = Tabulated(30, [](Index i, Index j) { return i == j ? 1.0 * i : 0; });
  for (const Block& matrix : {fixed, diagonal, Block(members.lazyProduct(members.transpose()))}) {
    for (const bool sparse : {false, true}) {
      Annex annex;
      Attach(Attached(matrix, sparse), "background_covariance", annex);
      EXPECT_LT((MatrixOf({}, annex, {1, 30}) - matrix).norm(), 1e-9 * matrix.norm());
    }
  }
}

TEST(Cost, HasItsDerivativesWithAndWithoutCheckpoints) {
  const Dataset data = Twin::OfLorenz(13, 10).Data();
  for (const double keep : {0.0, 1.0, 0.8}) {
    SCOPED_TRACE(keep);
    Spec spec = twin::SpecOf("lorenz96");
    spec.assimilation.correlation_length = 2;
    if (keep > 0) spec.assimilation.model_sigma = 0.2;
    const Window window = Window::Of(spec, data, data.annex, nullptr).value();
    for (const Index steps : {0, 1, 3, 9, 10}) {
      Cost cost(window, steps, keep > 0 ? keep : 1);
      const Vector x = cost.Completed(Random(13, 1)) + Random(cost.size(), 2);
      const Vector d = Random(cost.size(), 3);
      const auto slope = [&](auto measure) -> Vector {
        cost.MoveTo(x + 1e-5 * d);
        const Vector ahead = measure();
        cost.MoveTo(x - 1e-5 * d);
        return (ahead - measure()) / 2e-5;
      };
      const Vector change = slope([&] { return cost.residuals(); });
      const Vector bend = slope([&] { return cost.Gradient(); });
      const double rise = slope([&] { return Vector::Constant(1, cost.value()); })[0];
      const Vector newton = CostForms(cost, Curvature::kNewton).Smooth()->HessianAt(x, 0)(d);
      EXPECT_LT((newton - bend).norm(), 1e-4 * bend.norm());
      cost.MoveTo(x);
      const Vector w = Random(change.size(), 4);
      EXPECT_LT((cost.Times(d) - change).norm(), 1e-7 * change.norm());
      EXPECT_NEAR(cost.Times(d).dot(w), cost.TransposeTimes(w).dot(d), 1e-12 * change.norm());
      EXPECT_NEAR(cost.Gradient().dot(d), rise, 1e-6 * cost.Gradient().norm());

      Cost sparing(window, steps, cost.keep(), /*whole_tape_bytes=*/0);
      sparing.MoveTo(x);
      EXPECT_EQ(Plain(sparing.Gradient()), Plain(cost.Gradient()));
      EXPECT_EQ(Plain(sparing.Times(d)), Plain(cost.Times(d)));
    }
  }
}

TEST(Tape, RepeatsNoStepTwiceOnTheWayBack) {
  constexpr Index kSteps = 1000;
  Tape tape(1, kSteps, true, 0);
  for (Index step = 0; step <= kSteps; ++step) tape.Record(step)[0] = 1.0 * step;
  Index repeated = 0;
  const auto advance = [&](Index /*step*/, ConstStateRef x, StateRef next) {
    ++repeated;
    next[0] = x[0] + 1;
  };
  for (Index step = kSteps; step >= 0; --step) ASSERT_EQ(tape.Read(step, advance)[0], step);
  EXPECT_GT(repeated, kSteps / 2);
  EXPECT_LT(repeated, kSteps);
}

// d' S^-1 d / 2, for the background's misfits d and their covariance S.
double LeastObjective(const Twin& twin, const Block& step, Block covariance, double model_sigma) {
  const Index count = std::ssize(twin.rows) / 3;
  const auto cell = [&](Index row, Index k) { return static_cast<Index>(twin.rows[3 * row + k]); };
  Block spread = 0.09 * Block::Identity(count, count);
  Vector misfits(count);
  Vector x = AsVector(twin.background);
  Block links = Block::Zero(x.size(), count);  // Of the state with each earlier observation.
  for (Index row = 0, k = 0; row < count; ++row) {
    for (; k < cell(row, 0); ++k) {
      x = step.lazyProduct(x).eval();
      links = step.lazyProduct(links).eval();
      covariance = Block(step.lazyProduct(covariance)).lazyProduct(step.transpose());
      covariance.diagonal().array() += model_sigma * model_sigma;
    }
    links.col(row) = covariance.col(cell(row, 1));
    misfits[row] = twin.rows[3 * row + 2] - x[cell(row, 1)];
    for (Index j = 0; j <= row; ++j) spread(row, j) = spread(j, row) += links(cell(row, 1), j);
  }
  Cholesky factor(0);
  factor.Append(spread);
  factor.SolveLower(misfits);
  return misfits.squaredNorm() / 2;
}

TEST(LinearModel, EveryAlgorithmsGapBoundsItsDistanceFromTheClosedForm) {
  const Block step = LopsidedStep(12);
  const Block covariance =
      Tabulated(12, [](Index i, Index j) { return std::pow(0.6, std::abs(i - j)); });
  const Twin twin(Noise(12, 7), 8,
                  [&](const State& x) { return Plain(step.lazyProduct(AsVector(x))); });
  Dataset data = twin.Data();
  Attach(Attached(step, true), "step_matrix", data.annex);
  Attach(Attached(covariance, false), "background_covariance", data.annex);
  Spec spec = twin::SpecOf("linear");
  for (const double model_sigma : {0.0, 0.2}) {
    if (model_sigma > 0) spec.assimilation.model_sigma = model_sigma;
    const double least = LeastObjective(twin, step, covariance, model_sigma);
    for (const std::string_view algorithm : FindProblem("assimilate")->algorithms) {
      SCOPED_TRACE(algorithm);
      spec.solver = {.algorithm = std::string(algorithm), .tol = 1e-10, .full_trace = true};
      const Model model = samples::Solved(spec, data);
      EXPECT_EQ(model.summary.status, SolveStatus::kOptimal);
      EXPECT_NEAR(model.summary.objective, least, 2e-10 * least);
      for (const TracePoint& point : model.trace)
        EXPECT_GE(point.gap.value_or(1) + 1e-13, 1 - least / point.objective);
    }
  }
}

}  // namespace
}  // namespace nadir::assimilation
