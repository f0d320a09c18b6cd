// `assimilate` through the core's API.
#include <gtest/gtest.h>

#include "core/api/export.h"
#include "core/assimilation/assimilate.h"
#include "core/assimilation/models.h"
#include "core/types/catalogue.h"
#include "tests/core/assimilation/twin.h"
#include "tests/core/solver/samples.h"

namespace nadir::twin {
namespace {

using samples::HasNote;
using samples::Near;
using samples::Solved;

State ArrayOf(const Model& model, const char* name) {
  const auto numbers = model.MainFit().annex.Find(name)->As<double>();
  return {numbers.begin(), numbers.end()};
}

State Predicted(const absl::StatusOr<Predictions>& predictions) {
  const auto numbers = std::get<0>(std::get<Values>(predictions.value().table.columns[0].cells));
  return {numbers.begin(), numbers.end()};
}

double Distance(const State& a, const State& b) {
  double sum = 0;
  for (const double difference : Plus(a, -1, b)) sum += difference * difference;
  return std::sqrt(sum / static_cast<double>(a.size()));
}

testing::AssertionResult Says(const absl::Status& status, const char* part) {
  if (absl::IsInvalidArgument(status) && status.message().find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << status;
}

TEST(Twin, TheAnalysisAndItsForecastAreFarCloserToTheTruth) {
  const Twin twin = Twin::OfLorenz(40, 20);
  const Model model = Solved(SpecOf("lorenz96"), twin.Data());
  EXPECT_EQ(model.summary.status, SolveStatus::kStationary);
  const State start = ArrayOf(model, "state");
  EXPECT_LT(Distance(start, twin.truth), Distance(twin.background, twin.truth) / 2.5);
  const State all = Predicted(Predict(model, {}, {.steps = 10}));
  const State forecast(all.end() - 40, all.end());
  EXPECT_TRUE(Near(forecast, After(30, start), 1e-9));
  EXPECT_LT(Distance(forecast, After(30, twin.truth)),
            Distance(After(30, twin.background), After(30, twin.truth)) / 5);

  double objective = 40 * std::pow(Distance(start, twin.background), 2) / 2;
  const State fitted = Predicted(Predict(model, twin.Data()));
  for (size_t row = 0; row < fitted.size(); ++row) {
    const double* cells = &twin.rows[3 * row];
    ASSERT_NEAR(fitted[row], After(cells[0], start)[cells[1]], 1e-10);
    objective += std::pow((fitted[row] - cells[2]) / 0.3, 2) / 2;
  }
  EXPECT_NEAR(model.summary.objective, objective, 1e-9);
}

TEST(Twin, EveryAlgorithmReachesOneMinimum) {
  const Dataset data = Twin::OfLorenz(12, 6).Data();
  for (Spec spec = SpecOf("lorenz96"); !spec.assimilation.model_sigma;) {
    if (spec.solver.algorithm) spec.assimilation.model_sigma = 0.1;
    const double least = Solved(spec, data).summary.objective;
    for (const std::string_view algorithm : FittingAlgorithms(spec)) {
      spec.solver.algorithm = algorithm;
      const Summary summary = Solved(spec, data).summary;
      EXPECT_EQ(summary.status, SolveStatus::kStationary) << algorithm;
      EXPECT_NEAR(summary.objective, least, 1e-6 * least) << algorithm;
    }
  }
}

TEST(Twin, LongChaoticWindowsAreFollowedOrSaidNotToBe) {
  const auto error_at_end = [](const Model& model, const Twin& twin, int steps) {
    return Distance(ArrayOf(model, "final_state"), After(steps, twin.truth));
  };
  Spec spec = SpecOf("lorenz96");
  const Twin middling = Twin::OfLorenz(40, 60);
  EXPECT_LT(error_at_end(Solved(spec, middling.Data()), middling, 60), 0.3);

  const Twin twin = Twin::OfLorenz(20, 300);
  spec.solver.max_iterations = 3000;
  const Model strong = Solve(spec, twin.Data()).value();
  EXPECT_EQ(strong.summary.status, SolveStatus::kLimit);
  EXPECT_TRUE(HasNote(strong, "--model-sigma"));
  spec.assimilation.model_sigma = 0.1;
  const Model weak = Solved(spec, twin.Data());
  EXPECT_EQ(weak.summary.status, SolveStatus::kStationary);
  EXPECT_LT(error_at_end(weak, twin, 300), 0.5);

  const State run = ArrayOf(weak, "trajectory");
  const auto at = [&](size_t step) { return State(&run[20 * step], &run[20 * step] + 20); };
  double twice = 20 * std::pow(Distance(at(0), twin.background), 2);
  for (int k = 0; k < 300; ++k)
    twice += 20 * std::pow(Distance(at(k + 1), LorenzStep(at(k))) / 0.1, 2);
  for (size_t k = 0; k < twin.rows.size(); k += 3)
    twice += std::pow((at(twin.rows[k])[twin.rows[k + 1]] - twin.rows[k + 2]) / 0.3, 2);
  EXPECT_NEAR(weak.summary.objective, twice / 2, 1e-9 * twice);
}

TEST(Twin, OrderRepeatsAndOwnSigmasChangeNothing) {
  Twin twin = Twin::OfLorenz(10, 4);
  const Model plain = Solved(SpecOf("lorenz96"), twin.Data());
  State rows;  // Backwards, and each twice with twice the variance.
  for (auto row = twin.rows.end(); row != twin.rows.begin(); row -= 3) {
    for (int copy = 0; copy < 2; ++copy)
      rows.insert(rows.end(), {row[-3], row[-2], row[-1], 0.3 * std::sqrt(2)});
  }
  Dataset data = twin.Data();
  data.rows *= 2;
  data.matrix = DenseMatrix{.columns = 4, .values = rows};
  const Model other =
      Solved({.problem = "assimilate", .assimilation = {.model = "lorenz96"}}, data);
  EXPECT_TRUE(Near(ArrayOf(other, "state"), ArrayOf(plain, "state"), 1e-4));
}

TEST(Twin, OneObservationAndAPerfectBackground) {
  Twin twin({1, 2}, 0);
  twin.background = {1, 2};
  twin.rows = {0, 1, 3.09};
  EXPECT_TRUE(Near(ArrayOf(Solved(SpecOf("lorenz96"), twin.Data()), "state"), {1, 3}, 1e-6));
  twin.rows = {3, 1, After(3, twin.background)[1]};
  const Summary summary = Solved(SpecOf("lorenz96"), twin.Data()).summary;
  EXPECT_EQ(summary.status, SolveStatus::kStationary);
  EXPECT_EQ(summary.gap, 0);
}

TEST(Twin, WildStepsLeaveAFiniteModelWithATrueStatus) {
  Twin twin = Twin::OfLorenz(10, 10);
  Spec spec = SpecOf("lorenz96");
  spec.solver = {.algorithm = "gradient", .max_iterations = 300};
  spec.method.step = 100;
  EXPECT_EQ(Solved(spec, twin.Data()).summary.status, SolveStatus::kLimit);
  spec.method = {};
  for (size_t k = 2; k < twin.rows.size(); k += 3) twin.rows[k] *= 1e4;  // No stable run fits.
  for (const std::string_view algorithm : FittingAlgorithms(spec)) {
    spec.solver.algorithm = algorithm;
    const Model model = Solved(spec, twin.Data());
    EXPECT_LE(model.summary.objective, (*model.annex.Find("terms"))[2]) << algorithm;
    EXPECT_EQ(model.summary.status == SolveStatus::kStationary, model.summary.gap <= 1e-6);
  }
  twin.background[3] = 1e4;
  EXPECT_TRUE(Says(Validate(spec, twin.Data()), "blows up"));
}

TEST(Twin, StopsAtAnyMomentAndGoesOn) {
  const Dataset data = Twin::OfLorenz(20, 30).Data();
  for (Spec spec = SpecOf("lorenz96");; spec.assimilation.model_sigma = 0.1) {
    const Summary whole = Solved(spec, data).summary;
    for (const int patience : {0, 10, 50, 200}) {
      SCOPED_TRACE(patience);
      int polls = 0;
      std::optional<Model> checkpoint;
      const Model stopped = Solved(spec, data,
                                   {.cancelled = [&] { return polls++ >= patience; },
                                    .wants_checkpoint = [] { return true; },
                                    .on_checkpoint = [&](Model m) { checkpoint = std::move(m); }});
      EXPECT_EQ(stopped.summary.status, SolveStatus::kCancelled);
      const Model resumed = Solved(
          spec, data, checkpoint ? SolveHooks{.resume = &*checkpoint} : SolveHooks{&stopped});
      EXPECT_NEAR(resumed.summary.objective, whole.objective, 1e-6 * whole.objective);
      EXPECT_LE(Solved(spec, data, {&resumed}).summary.iterations, whole.iterations / 10);
    }
    if (spec.assimilation.model_sigma) break;
  }
  const Model smaller = Solved(SpecOf("lorenz96"), Twin::OfLorenz(8, 2).Data());
  EXPECT_TRUE(Says(Validate(SpecOf("lorenz96"), data, &smaller), "8 variables"));
}

TEST(Twin, VerifyAndCheckSeeEveryChange) {
  Twin twin = Twin::OfLorenz(8, 4);
  const Model model = Solved(SpecOf("lorenz96"), twin.Data());
  for (const char* name : {"state", "final_state", "control"}) {
    Model forged = model;
    forged.path[0].annex.arrays[name] = Tensor::Of(Plus(ArrayOf(model, name), 0.01, Noise(8, 1)));
    EXPECT_FALSE(Verify(forged, twin.Data())->holds) << name;
  }
  for (const bool of_fit : {false, true}) {
    for (const auto& [name, array] : (of_fit ? model.path[0].annex : model.annex).arrays) {
      Model damaged = model;
      (of_fit ? damaged.path[0].annex : damaged.annex).arrays[name] = Tensor::Of(State(3, 99));
      EXPECT_TRUE(Says(CheckModel(damaged), "damaged")) << name;
    }
  }
  twin.rows[2] += 1;
  EXPECT_FALSE(Verify(model, twin.Data())->holds);
}

TEST(Twin, BadCovariancesAreRefused) {
  const auto refusal = [](State numbers, int64_t rows) {
    Dataset data = Twin::OfLorenz(3, 2).Data();
    const int64_t columns = std::ssize(numbers) / rows;
    data.annex.arrays["background_covariance"] = Tensor::Of(std::move(numbers), {rows, columns});
    return Solve(SpecOf("lorenz96"), data).status();
  };
  EXPECT_TRUE(Says(refusal({1, 0, 0, 1}, 2), "3 x 3"));
  EXPECT_TRUE(Says(refusal({1, -1, 1}, 3), "variable 1"));
  EXPECT_TRUE(Says(refusal({1, NAN, 1}, 3), "row 2"));
  EXPECT_TRUE(Says(refusal({1, 0, 0, 0.5, 1, 0, 0, 0, 1}, 3), "not symmetric"));
  EXPECT_TRUE(Says(refusal({1, 0.9, 0.9, 0.9, 1, -0.9, 0.9, -0.9, 1}, 3), "semidefinite"));
}

// Lorenz-96 with one fault, or none.
struct Faulty : Dynamics {
  explicit Faulty(std::string_view fault) : fault(fault) {}

  int64_t size() const override { return 9; }
  void Step(int64_t k, In x, Out out) const override { lorenz->Step(k, x, out); }
  void Tangent(int64_t k, In x, In change, Out out) const override {
    lorenz->Tangent(k, x, change, out);
    if (fault == "derivative") out[4] *= 1.001;
  }
  void Adjoint(int64_t k, In x, In weights, Out out) const override {
    if (fault != "all of its output") lorenz->Adjoint(k, x, weights, out);
    if (fault == "transpose") out[4] *= 1.0001;
  }
  bool IsLinear() const override { return fault == "not linear"; }

  std::string_view fault;
  std::unique_ptr<Dynamics> lorenz = assimilation::MakeLorenz96(9, 0.05, 8);
};

TEST(OwnModel, IsCheckedSolvedAndUsed) {
  const Dataset data = Twin::OfLorenz(9, 6).Data();
  const Spec spec = SpecOf("lorenz96");
  for (const char* fault : {"derivative", "transpose", "all of its output", "not linear"})
    EXPECT_TRUE(Says(Assimilate(Faulty(fault), spec, data).status(), fault));

  const Faulty sound("");
  const Model own = Assimilate(sound, spec, data).value();
  const Model built_in = Solved(spec, data);
  EXPECT_EQ(ArrayOf(own, "state"), ArrayOf(built_in, "state"));
  EXPECT_TRUE(Verify(sound, own, data)->holds);
  EXPECT_EQ(Predicted(Predict(sound, own, {}, {.steps = 2})),
            Predicted(Predict(built_in, {}, {.steps = 2})));
  EXPECT_TRUE(Says(Predict(own, {}, {.steps = 2}).status(), "program that defines it"));
  for (const Model* model : {&own, &built_in}) {
    State row(9);
    ExportArrays(*model).back().fill_row(4, row);
    EXPECT_TRUE(Near(row, After(4, ArrayOf(own, "state")), 1e-11));
  }
}

}  // namespace
}  // namespace nadir::twin
