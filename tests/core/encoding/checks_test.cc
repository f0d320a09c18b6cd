// What is refused before any work starts: specs and damaged models.
#include <functional>

#include "core/api/solve.h"
#include "core/types/catalogue.h"
#include "tests/core/encoding/tables.h"

namespace nadir::tables {
namespace {

TEST(CheckSpec, AcceptsEachProblemWithItsPenaltiesAndAlgorithms) {
  for (const ProblemInfo& problem : Problems()) {
    if (problem.check != nullptr) continue;  // It may need options; its own tests give them.
    Spec spec{std::string(problem.name)};
    if (problem.name == "l1-ball") spec.recovery.radius = 1;
    EXPECT_EQ(CheckSpec(spec), absl::OkStatus());
    for (const std::string_view penalty : problem.penalties) {
      spec.linear.penalty = penalty;
      EXPECT_EQ(CheckSpec(spec), absl::OkStatus());
    }
    for (const std::string_view algorithm : FittingAlgorithms(spec)) {
      spec.solver.algorithm = algorithm;
      EXPECT_EQ(CheckSpec(spec), absl::OkStatus());
    }
  }
}

TEST(CheckSpec, NamesTheFieldAndTheRemedy) {
  const auto refused = [](const Spec& spec, const Words& parts) {
    return Refused(CheckSpec(spec), parts);
  };
  const auto linear = [](const char* problem, const LinearOptions& options) {
    return Spec{.problem = problem, .linear = options};
  };
  const auto tuned = [](const char* problem, const TuningOptions& options) {
    return Spec{.problem = problem, .tuning = options};
  };
  EXPECT_TRUE(refused({"laso"}, {"spec.problem", "did you mean 'lasso'"}));
  EXPECT_TRUE(refused({"l1-ball"}, {"spec.recovery.radius", "--radius"}));
  EXPECT_TRUE(refused(linear("lasso", {.tau = 0.5}), {"spec.linear.tau", "quantile"}));
  EXPECT_TRUE(refused(linear("lasso", {.lambda = {1, -1}}), {"spec.linear.lambda", "-1"}));
  EXPECT_TRUE(refused(linear("lasso", {.lambda = {1}, .path = 5}), {"spec.linear.path"}));
  EXPECT_TRUE(refused(linear("lasso", {.penalty = "scad", .gamma = 2}), {"above 2"}));
  EXPECT_TRUE(refused(linear("lasso", {.lower = 1, .upper = 0}), {"spec.linear.lower"}));
  EXPECT_TRUE(refused(linear("ridge", {.penalty = "l1"}), {"ridge takes l2"}));
  EXPECT_TRUE(refused(linear("logistic", {.lambda = {1}}), {"--penalty l1"}));
  EXPECT_TRUE(refused(linear("logistic", {.l1_ratio = 0.5}), {"--penalty elastic-net"}));
  EXPECT_TRUE(refused(tuned("logistic", {.cv = 5}), {"spec.tuning.cv", "--penalty"}));
  EXPECT_TRUE(refused(tuned("lasso", {.cv = 1}), {"spec.tuning.cv", "from 2"}));
  EXPECT_TRUE(refused(tuned("lasso", {.cv_group = "g"}), {"--cv K"}));
  EXPECT_TRUE(refused(tuned("lasso", {.cv = 5, .cv_measure = "auc"}), {"does not suit"}));
  EXPECT_TRUE(refused(SpecFor("lasso", {.missing = "imput"}), {"did you mean 'impute'"}));
  EXPECT_TRUE(refused({.problem = "lad", .solver = {.algorithm = "newton"}},
                      {"spec.solver.algorithm", "interior-point"}));
}

TEST(CheckSpec, RefusesNumbersThatAreNotFinite) {
  for (const OptionInfo& option : Options()) {
    for (const ProblemInfo& problem : Problems()) {
      for (const double value : {kNone, kEndless, -kEndless}) {
        Spec spec{std::string(problem.name)};
        const OptionSlot slot = option.slot(spec);
        if (const auto* one = std::get_if<std::optional<double>*>(&slot)) **one = value;
        if (const auto* many = std::get_if<Numbers*>(&slot)) **many = {value};
        if (!option.IsSet(spec)) continue;
        EXPECT_TRUE(Refused(CheckSpec(spec), {option.Field()}));
      }
    }
  }
}

TEST(CheckModel, RefusesEachKindOfDamage) {
  const Dataset training = Table("x,c,y|1,a,no|2,b,yes|4,a,yes");
  Model sound = ModelOf(SpecFor("logistic", {.missing = "impute"}), training, {1}, {1, 2, 3});
  sound.path.push_back(FitOf(0.5, {1}, {2, 0, 4}));
  sound.cross_validation = {2, "deviance", {2, 1}, {1, 1}, 1, 0};
  ASSERT_EQ(CheckModel(sound), absl::OkStatus());

  const std::vector<std::function<void(Model&)>> damages = {
      [](Model& m) { m.spec.problem = "unheard-of"; },
      [](Model& m) { m.spec.problem = "lasso"; },
      [](Model& m) { m.spec.problem = "multinomial"; },
      [](Model& m) { m.summary.status = static_cast<SolveStatus>(99); },
      [](Model& m) { m.path.clear(); },
      [](Model& m) { m.chosen = 2; },
      [](Model& m) { m.chosen = -1; },
      [](Model& m) { m.path[1].lambda = 2; },
      [](Model& m) { m.path[1].lambda = kNone; },
      [](Model& m) { m.path[1].intercept.clear(); },
      [](Model& m) {
        m.path[1].indices = {0, 3};
      },
      [](Model& m) {
        m.path[1].indices = {-1, 0};
      },
      [](Model& m) {
        m.path[1].indices = {1, 1};
      },
      [](Model& m) {
        m.path[1].indices = {2, 0};
      },
      [](Model& m) { m.path[1].values.pop_back(); },
      [](Model& m) { m.path[1].values[0] = kEndless; },
      [](Model& m) { m.cross_validation->mean.pop_back(); },
      [](Model& m) { m.cross_validation->best = 2; },
      [](Model& m) { m.encoding.features = 4; },
      [](Model& m) { m.encoding.kind = InputKind::kDense; },
      [](Model& m) { m.encoding.kind = InputKind::kGenotypes; },
      [](Model& m) { m.encoding.labels.pop_back(); },
      [](Model& m) { m.encoding.columns.clear(); },
      [](Model& m) { m.encoding.columns[0].means.clear(); },
      [](Model& m) { m.encoding.columns[0].drops_first_level = true; },
      [](Model& m) { m.encoding.columns[1].means.pop_back(); },
      [](Model& m) {
        m.encoding = {.kind = InputKind::kSparse, .features = 3, .labels = {"a", "b"}};
      },
  };
  for (size_t k = 0; k < damages.size(); ++k) {
    Model model = sound;
    damages[k](model);
    EXPECT_TRUE(Refused(CheckModel(model), {"the model is"})) << k;
    EXPECT_TRUE(Refused(Predict(model, training), {"the model is"})) << k;
  }
}

}  // namespace
}  // namespace nadir::tables
