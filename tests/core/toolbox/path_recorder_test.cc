// The recorder's path, status and checkpoints, with an algorithm whose every step is known.
#include "core/driver/path_recorder.h"

#include <gtest/gtest.h>

namespace nadir {
namespace {

// Its one number halves at each step, and is also its gap.
class Halving final : public Algorithm {
 public:
  explicit Halving(double x) : x_(x) {}

  void Begin(std::span<const Goal> /*goals*/) override {}
  StepResult Step() override { return {.objective = 1 + (x_ /= 2), .worth_checking = true}; }
  Point point() const override { return Point::Of(Vector::Constant(1, x_)); }
  SolverState state() const override { return {{"x", {x_}}}; }

 private:
  double x_;
};

// A fit for each start. From 1 it takes three steps, and from 16 it runs out of its five.
Model Record(const std::vector<double>& starts, const SolveHooks& hooks = {}) {
  Model model{.spec = {.problem = "lasso", .solver = {.tol = 0.125, .max_iterations = 5}}};
  const Monitor monitor(model.spec.solver, hooks);
  PathRecorder recorder(monitor, model);
  for (size_t k = model.path.size(); k < starts.size(); ++k) {
    const SolverState state = recorder.StartAt({}).state;
    EXPECT_EQ(state.empty(), recorder.unfinished() == nullptr);
    Halving algorithm(state.empty() ? starts[k] : state.at("x").at(0));
    const Outcome outcome = recorder.Reach(
        algorithm,
        [](const Point& point) {
          return Certificate{1 + point.values[0], point.values[0]};
        },
        [](const Point& point) { return Fit{.values = {point.values[0]}}; });
    if (outcome.ending == Ending::kStopped) break;
  }
  AddUp(monitor, model);
  return model;
}

std::vector<Model> CheckpointsOf(const std::vector<double>& starts) {
  std::vector<Model> checkpoints;
  Record(starts, {.wants_checkpoint = [] { return true; },
                  .on_checkpoint = [&](Model model) { checkpoints.push_back(std::move(model)); }});
  return checkpoints;
}

TEST(PathRecorder, TheGravestEndingAndTheWorstGapStand) {
  EXPECT_EQ(Name(Record({1, 2}).summary.status), "optimal");
  const Model model = Record({16, 32, 1});
  EXPECT_EQ(Name(model.summary.status), "limit");
  EXPECT_EQ(model.summary.notes.size(), 1);
  EXPECT_EQ(model.summary.gap, 1);
  EXPECT_EQ(model.summary.objective, 1.125);
  EXPECT_EQ(model.summary.iterations, 13);
  EXPECT_EQ(model.path.at(2).iterations, 3);
  EXPECT_EQ(model.trace.back().iteration, 13);
}

TEST(PathRecorder, ACheckpointHoldsThePathSoFarAndClaimsNoOptimum) {
  const std::vector<Model> checkpoints = CheckpointsOf({1, 2});
  ASSERT_EQ(checkpoints.size(), 7);
  for (int64_t k = 0; k < 7; ++k) {
    const Model& checkpoint = checkpoints[k];
    EXPECT_EQ(Name(checkpoint.summary.status), "limit");
    EXPECT_EQ(checkpoint.summary.iterations, k + 1);
    EXPECT_EQ(checkpoint.path.size(), k < 3 ? 1 : 2);
    EXPECT_EQ(checkpoint.path.back().gap, checkpoint.state.at("x").at(0));
  }
}

TEST(PathRecorder, ResumingKeepsTheLimitOnIterationsAndAnEarlierShortfall) {
  for (const Model& checkpoint : CheckpointsOf({16, 1})) {
    const Model model = Record({16, 1}, {.resume = &checkpoint});
    EXPECT_EQ(Name(model.summary.status), "limit");
    EXPECT_EQ(model.summary.notes.size(), 1);
    ASSERT_EQ(model.path.size(), 2);
    EXPECT_EQ(model.path[0].iterations, 5);
    EXPECT_EQ(model.path[0].gap, 0.5);
    EXPECT_LE(model.path[1].gap, 0.125);
  }
}

TEST(PathRecorder, AStopLeavesTheFitInProgressWithItsTrueGap) {
  int steps = 0;
  const Model model = Record({1, 2, 1}, {.cancelled = [&] { return steps >= 4; },
                                         .wants_checkpoint = [&] { return ++steps < 0; }});
  EXPECT_EQ(Name(model.summary.status), "cancelled");
  ASSERT_EQ(model.path.size(), 2);
  EXPECT_EQ(model.summary.gap, 1);
  EXPECT_EQ(model.path[1].values, std::vector{1.0});
}

}  // namespace
}  // namespace nadir
