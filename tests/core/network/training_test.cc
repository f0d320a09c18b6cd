// The problem `network`, through the core's entry points.
#include <algorithm>
#include <map>

#include "core/api/export.h"
#include "core/api/predict.h"
#include "core/api/verify.h"
#include "core/tuning/holdout.h"
#include "proto/model_file.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

// Classes by the sign of a product, or that product itself: no linear model learns either.
Sample Saddle(bool has_classes, Recipe recipe = {.rows = 600, .columns = 3}) {
  recipe.correlation = 0;
  Sample sample = Draw("lasso", recipe);
  for (int64_t i = 0; i < sample.rows(); ++i) {
    const double product = sample.x[i][0] * (sample.x[i][1] - 1);
    sample.y[i] = has_classes ? product > 0 : 1000 + 50 * product;
  }
  return sample;
}

Spec NetworkSpec(std::optional<int64_t> epochs, LearningOptions learning = {.hidden = {20, 12}}) {
  Spec spec{.problem = "network"};
  spec.data = {.target = "y", .weights = "w"};
  spec.method.epochs = epochs;
  spec.learning = std::move(learning);
  return spec;
}

double ScoreOf(const std::vector<Score>& scores, std::string_view source,
               std::string_view measure) {
  for (const Score& score : scores) {
    if (score.source == source && score.measure == measure) return score.value;
  }
  return NAN;
}

std::map<std::string, Numbers> Exported(const Model& model) {
  std::map<std::string, Numbers> arrays;
  for (const ExportedArray& array : ExportArrays(model)) {
    const int64_t width = array.shape.back();
    Numbers& values = arrays[array.name] = Numbers(CountEntries(array.shape));
    for (int64_t row = 0; row * width < std::ssize(values); ++row)
      array.fill_row(row, std::span(values).subspan(row * width, width));
  }
  return arrays;
}

Numbers Predicted(const Model& model, const Dataset& dataset, const PredictOptions& options = {}) {
  const Predictions predictions = Predict(model, dataset, options).value();
  const auto& values = std::get<Values>(predictions.table.columns.back().cells);
  Numbers numbers;
  for (int64_t row = 0; row < dataset.rows; ++row) numbers.push_back(At(values, row));
  return numbers;
}

testing::AssertionResult Refuses(const absl::Status& status, const std::string& part) {
  if (absl::IsInvalidArgument(status) && status.ToString().find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << status;
}

TEST(Network, EveryAlgorithmLearnsASaddleByDefault) {
  const auto on_new_rows = [](const Model& model, std::string_view measure) {
    const Sample test = Saddle(measure == "accuracy", {.rows = 1000, .columns = 3, .seed = 2});
    return ScoreOf(Predict(model, AsDataset(test), {.score = true})->scores, "test", measure);
  };
  for (const char* algorithm : {"adam", "sgd", "hogwild", "lbfgs"}) {
    for (const char* activation : {"relu", "tanh"}) {
      SCOPED_TRACE(std::string(algorithm) + ' ' + activation);
      Spec spec = NetworkSpec({}, {.activation = activation});
      spec.solver.algorithm = algorithm;
      const Model classes = Solved(spec, Saddle(true));
      EXPECT_EQ(classes.summary.algorithm, algorithm);
      EXPECT_NE(Name(classes.summary.status), "limit");
      EXPECT_GT(on_new_rows(classes, "accuracy"), 0.9);
      EXPECT_GT(on_new_rows(Solved(spec, Saddle(false, {.rows = 2000, .columns = 3})), "r2"), 0.9);
    }
  }
}

// The truth is linear here, so least squares is as good as can be.
TEST(Network, FewNoisyRowsCostLittleMoreThanUnderALinearModel) {
  const Sample all = Draw("lasso", {.rows = 2300, .columns = 10, .noise = 2});
  Sample few = all;
  std::fill(few.weights.begin() + 300, few.weights.end(), 0);
  Sample others = all;
  std::fill_n(others.weights.begin(), 300, 0);
  const auto error = [&](const Model& model) {
    return ScoreOf(Predict(model, AsDataset(others), {.score = true})->scores, "test", "rmse");
  };
  Spec spec = NetworkSpec({}, {});
  const Model model = Solved(spec, few);
  EXPECT_EQ(model.MainFit().lambda, 1.0 / 270);
  EXPECT_LT(error(model), 1.08 * error(Solved(SpecFor("least-squares"), few)));
  spec.linear.penalty = "none";
  EXPECT_EQ(Solved(spec, few).MainFit().lambda, 0);
}

TEST(Network, TheFourRowsOfExclusiveOrAreLearnedByDefault) {
  const Sample sample{{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, {0, 1, 1, 0}, Numbers(4, 1)};
  EXPECT_TRUE(
      Near(Predicted(Solved(NetworkSpec({}, {}), sample), AsDataset(sample)), sample.y, 0.1));
}

TEST(Network, ExportedWeightsGiveThePredictionsTheFeaturesAndTheObjective) {
  Sample sample = Saddle(false);
  for (Numbers& row : sample.x) row = {1e-9 * row[0], 2000 + row[1], 7};
  Spec spec = NetworkSpec(30, {.hidden = {20}, .validation = 0});
  spec.linear.penalty = "none";
  const Model model = Solved(spec, sample);
  std::map<std::string, Numbers> arrays = Exported(model);
  Numbers outputs;
  Numbers last_features;
  double error = 0;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    Numbers hidden = arrays["bias_0"];
    double& output = outputs.emplace_back(arrays["bias_1"][0]);
    for (int h = 0; h < 20; ++h) {
      for (int j = 0; j < 3; ++j) hidden[h] += sample.x[i][j] * arrays["weights_0"][j * 20 + h];
      output += std::max(hidden[h], 0.0) * arrays["weights_1"][h];
    }
    last_features.push_back(std::max(hidden.back(), 0.0));
    error += std::pow(output - sample.y[i], 2) / 600;
  }
  EXPECT_TRUE(Near(Predicted(model, AsDataset(sample)), outputs, 1e-6));
  EXPECT_TRUE(Near(Predicted(model, AsDataset(sample), {.transform = true}), last_features, 1e-5));
  EXPECT_NEAR(model.summary.objective, error, 1e-5 * error);
  EXPECT_GT(ScoreOf(model.scores, "training", "r2"), 0.8);
}

TEST(Network, OneSeedGivesOneResultOnAnyNumberOfThreads) {
  for (const Layout layout : {Layout::kRows, Layout::kSparse}) {
    const Sample sample = Saddle(true, {.rows = 1100, .columns = 150, .density = 0.1});
    Spec spec = NetworkSpec(2, {.hidden = {170, 70}});
    spec.method.batch = 100;
    const Model model = Solved(spec, sample, layout);
    spec.solver.threads = 1;
    const Model alone = Solved(spec, sample, layout);
    EXPECT_EQ(Exported(alone), Exported(model));
    EXPECT_EQ(alone.summary.gap, model.summary.gap);
    spec.solver.seed = 1;
    EXPECT_NE(Exported(Solved(spec, sample, layout)), Exported(model));
  }
}

TEST(Network, EveryLayoutOfTheRowsGivesTheSameModel) {
  Sample sample = Draw("multinomial", {.rows = 200, .columns = 24, .density = 0.15});
  for (int64_t i = 0; i < sample.rows(); ++i) sample.x[i][5] = static_cast<double>(i % 3);
  Spec spec = NetworkSpec(3, {.hidden = {10}, .activation = "tanh"});
  spec.linear.lambda = {1e-3};
  const Numbers wanted = Predicted(Solved(spec, sample), AsDataset(sample));
  for (const Layout layout :
       {Layout::kSparse, Layout::kTable, Layout::kColumns, Layout::kFloatRows})
    EXPECT_TRUE(
        Near(Predicted(Solved(spec, sample, layout), AsDataset(sample, layout)), wanted, 1e-4));

  sample = Draw("logistic", {.rows = 120, .genotypes = true});
  EXPECT_TRUE(Near(
      Predicted(Solved(spec, sample, Layout::kGenotypes), AsDataset(sample, Layout::kGenotypes)),
      Predicted(Solved(spec, sample), AsDataset(sample)), 1e-4));
}

// Steps that pass a feature by must leave it the same penalty in the end.
TEST(Network, RareSparseFeaturesReachTheSameObjective) {
  Sample sample = Draw("lasso", {.rows = 500, .columns = 200, .density = 0.02});
  for (int64_t i = 0; i < sample.rows(); ++i) {
    for (int j = 0; j < 200; ++j) sample.y[i] += std::sin(j) * sample.x[i][j];
  }
  Spec spec = NetworkSpec(
      150, {.hidden = {8}, .activation = "tanh", .learning_rate = 0.01, .validation = 0});
  spec.linear.lambda = {0.02};
  const double wanted = Solved(spec, sample).summary.objective;
  EXPECT_NEAR(Solved(spec, sample, Layout::kSparse).summary.objective, wanted, 0.03 * wanted);
}

TEST(Network, AWeightOfZeroDeletesARowAndTwoRepeatsIt) {
  Sample sample = Saddle(true, {.rows = 150, .columns = 3});
  Sample padded = sample;
  padded.x.insert(padded.x.begin() + 7, Numbers(3, NAN));
  padded.y.insert(padded.y.begin() + 7, 5.5);
  padded.weights.insert(padded.weights.begin() + 7, 0);
  EXPECT_EQ(Exported(Solved(NetworkSpec(3), padded)), Exported(Solved(NetworkSpec(3), sample)));

  Sample repeated = sample;
  for (int i = 0; i < 50; ++i) {
    sample.weights[i] = 2;
    repeated.x.push_back(sample.x[i]);
    repeated.y.push_back(sample.y[i]);
    repeated.weights.push_back(1);
  }
  Spec spec = NetworkSpec(10, {.hidden = {6}, .activation = "tanh", .validation = 0});
  spec.linear.lambda = {1e-3};
  spec.solver.algorithm = "lbfgs";
  EXPECT_TRUE(Near(Predicted(Solved(spec, repeated), AsDataset(sample)),
                   Predicted(Solved(spec, sample), AsDataset(sample)), 1e-3));
}

TEST(Network, ClassWeightsSetTheOddsWhereFeaturesSayNothing) {
  Sample sample{.x = std::vector(200, Numbers{1}), .y = Numbers(200), .weights = Numbers(200, 1)};
  std::fill_n(sample.y.begin(), 20, 1);
  Spec spec = NetworkSpec(50, {.validation = 0});
  EXPECT_NEAR(Predicted(Solved(spec, sample), AsDataset(sample))[0], 0.1, 0.01);
  spec.data.class_weight = {"1=27"};
  EXPECT_NEAR(Predicted(Solved(spec, sample), AsDataset(sample))[0], 0.75, 0.01);
}

TEST(Network, PenaltiesShrinkAndLbfgsAgreesWithAdam) {
  const Sample sample = Draw("lasso", {.rows = 200, .columns = 10});
  Spec spec = NetworkSpec(2000, {.hidden = {3}, .activation = "tanh", .validation = 0});
  spec.linear.lambda = {0.05};
  spec.solver.algorithm = "lbfgs";
  const Model exact = Solved(spec, sample);
  EXPECT_EQ(Name(exact.summary.status), "stationary");
  EXPECT_LE(exact.summary.gap, 1e-4);
  for (const char* algorithm : {"adam", "sgd"}) {
    spec.solver.algorithm = algorithm;
    spec.method.epochs = 300;
    const Model rough = Solved(spec, sample);
    EXPECT_EQ(Name(rough.summary.status), "finished");
    EXPECT_NEAR(rough.summary.objective, exact.summary.objective, 0.02 * exact.summary.objective);
  }
  spec.linear.penalty = "l1";
  spec.method.batch = 200;
  EXPECT_GE(std::ranges::count(Exported(Solved(spec, sample))["weights_0"], 0), 15);
  spec.solver.algorithm = "lbfgs";
  spec.method.batch.reset();
  EXPECT_TRUE(Refuses(Validate(spec, AsDataset(sample)), "the l1 penalty"));
}

TEST(Network, EarlyStoppingKeepsTheBestWeights) {
  const Sample sample = Draw("lasso", {.rows = 150, .columns = 30, .noise = 2});
  const Model model = Solved(NetworkSpec(500, {.validation = 0.3, .patience = 7}), sample);
  const Numbers curve = Exported(model)["validation_score"];
  const int64_t best = std::ranges::min_element(curve) - curve.begin();
  EXPECT_EQ(model.summary.iterations, best + 1 + 7);
  EXPECT_EQ(Name(model.summary.status), "finished");
  EXPECT_TRUE(HasNote(model, "stopped early"));
  EXPECT_EQ(model.summary.rows, 105);

  Sample held_out = sample;
  for (const int32_t row : SplitRows(sample.weights, {}, 0.3, 0).training)
    held_out.weights[row] = 0;
  const auto scores = Predict(model, AsDataset(held_out), {.score = true})->scores;
  EXPECT_NEAR(ScoreOf(scores, "test", "rmse"), curve[best], 1e-5);
  EXPECT_NEAR(ScoreOf(model.scores, "validation", "rmse"), curve[best], 1e-5);
}

TEST(Network, ARunThatDivergesSaysSoAndKeepsFiniteWeights) {
  for (const char* algorithm : {"adam", "sgd"}) {
    for (const double rate : {30.0, 1e300}) {
      for (const double share : {0.0, 0.2}) {
        Spec spec = NetworkSpec(20, {.learning_rate = rate, .validation = share});
        spec.solver.algorithm = algorithm;
        const Model model = Solved(spec, Saddle(false));
        EXPECT_EQ(Name(model.summary.status), "limit");
        EXPECT_TRUE(HasNote(model, "diverged"));
        EXPECT_TRUE(CheckModel(model).ok());
        EXPECT_GT(ScoreOf(model.scores, "training", "r2"), -5);
      }
    }
  }
}

TEST(Network, ACheckpointResumesToTheSameBits) {
  const Dataset dataset = AsDataset(Saddle(true));
  for (const double share : {0.0, 0.2}) {
    const Spec spec = NetworkSpec(8, {.hidden = {20}, .validation = share});
    std::vector<Model> checkpoints;
    std::vector<Progress> reports;
    const Model whole =
        Solved(spec, dataset,
               {.on_progress = [&](const Progress& progress) { reports.push_back(progress); },
                .wants_checkpoint = [] { return true; },
                .on_checkpoint =
                    [&](const Model& model) {
                      checkpoints.push_back(*ParseModel(*SerializeModel(model)));
                    }});
    ASSERT_EQ(checkpoints.size(), 8);
    const Progress& last_epoch = reports[reports.size() - 2];
    EXPECT_EQ(last_epoch.stage, "epoch 8/8");
    EXPECT_TRUE(last_epoch.objective && last_epoch.score.has_value() == (share > 0));
    for (const int epoch : {3, 8}) {
      EXPECT_TRUE(Verify(checkpoints[epoch - 1], dataset)->holds);
      const Model resumed = Solved(spec, dataset, {.resume = &checkpoints[epoch - 1]});
      EXPECT_EQ(Exported(resumed), Exported(whole));
      EXPECT_EQ(resumed.summary.iterations, 8);
      EXPECT_EQ(Name(resumed.summary.status), "finished");
    }
  }
}

TEST(Network, ACancelledRunKeepsWhatItHasLearned) {
  Spec spec = NetworkSpec(1);
  spec.method = {.step_rule = "constant", .epochs = 1, .batch = 2};
  spec.solver.algorithm = "adam";
  spec.learning.learning_rate = 0.01;
  int polls = 0;
  const Model model = Solved(spec, AsDataset(Saddle(true, {.rows = 3000, .columns = 3})),
                             {.cancelled = [&] { return ++polls > 1000; }});
  EXPECT_EQ(Name(model.summary.status), "cancelled");
  EXPECT_EQ(model.summary.iterations, 0);
  EXPECT_GT(ScoreOf(model.scores, "validation", "accuracy"), 0.8);
}

TEST(Network, AWarmStartGoesOnAndNeverValidatesWorse) {
  const Dataset dataset = AsDataset(Saddle(false));
  const Model first = Solved(NetworkSpec(3), dataset);
  const Model second = Solved(NetworkSpec(30, {}), dataset, {.warm_start = &first});
  EXPECT_EQ(second.spec.learning.hidden, first.spec.learning.hidden);
  EXPECT_LT(second.summary.objective, first.summary.objective / 3);
  const Model wild =
      Solved(NetworkSpec(1, {.learning_rate = 0.5}), dataset, {.warm_start = &second});
  EXPECT_EQ(Predicted(wild, dataset), Predicted(second, dataset));

  EXPECT_TRUE(
      Refuses(Validate(NetworkSpec(1, {.hidden = {5}}), dataset, &first), "--hidden 20,12"));
  EXPECT_TRUE(Refuses(Validate(NetworkSpec(1), AsDataset(Draw("lasso")), &first), "3 columns"));
  const Model linear = Solved(SpecFor("least-squares"), dataset);
  EXPECT_TRUE(Refuses(Validate(NetworkSpec(1), dataset, &linear), "least-squares"));
}

TEST(Network, TellsClassesFromNumbersOrAsks) {
  const auto with_values = [](int count, double unit) {
    Sample sample = Draw("lasso", {.rows = 300});
    for (int i = 0; i < 300; ++i) sample.y[i] = unit * (i % count);
    return sample;
  };
  const Model few = Solved(NetworkSpec(1), with_values(5, 1));
  EXPECT_EQ(few.spec.learning.loss, "cross-entropy");
  EXPECT_TRUE(HasNote(few, "--loss squared"));
  EXPECT_EQ(Solved(NetworkSpec(1), with_values(5, 0.5)).spec.learning.loss, "squared");
  EXPECT_TRUE(HasNote(Solved(NetworkSpec(1), with_values(40, 3)), "--loss cross-entropy"));
  EXPECT_TRUE(Refuses(Validate(NetworkSpec(1), AsDataset(with_values(40, 1))), "from 0 to 39"));
  EXPECT_EQ(
      Solved(NetworkSpec(1, {.loss = "cross-entropy"}), with_values(40, 1)).encoding.labels.size(),
      40);

  Sample constant = with_values(1, 1);
  constant.y.assign(300, 0.1);
  EXPECT_EQ(Predicted(Solved(NetworkSpec(1), constant), AsDataset(constant)), constant.y);
}

TEST(Network, RefusesBadRequestsAndDamagedModels) {
  Sample sample = Saddle(true, {.rows = 40, .columns = 3});
  const Dataset dataset = AsDataset(sample);
  EXPECT_TRUE(
      Refuses(Validate(NetworkSpec(1, {.hidden = {2e9, 2e9, 2e9, 2e9}}), dataset), "limit"));
  EXPECT_TRUE(Refuses(Validate(NetworkSpec(1, {.validation = 0.001}), dataset), "holds out none"));
  EXPECT_TRUE(
      Refuses(Validate(NetworkSpec(1, {.validation = 0, .patience = 2}), dataset), "held out"));

  const Model sound = Solved(NetworkSpec(1), dataset);
  sample.x[4][1] = 1e300;
  EXPECT_TRUE(Refuses(Validate(NetworkSpec(1), AsDataset(sample)), "too large"));
  EXPECT_TRUE(Refuses(Predict(sound, AsDataset(sample)).status(), "row 5"));
  sample.x[4][1] = NAN;
  EXPECT_TRUE(Refuses(Validate(NetworkSpec(1), AsDataset(sample)), "--missing"));
  sample.x[4][1] = 9;
  EXPECT_FALSE(Verify(sound, AsDataset(sample))->holds);

  for (const auto damage : std::initializer_list<void (*)(Model&)>{
           [](Model& m) { m.path[0].annex.arrays.erase("layer_1"); },
           [](Model& m) {
             m.path[0].annex.arrays["layer_2"].shape = {2, 13};
           },
           [](Model& m) { m.annex.texts["activations"][0] = "step"; },
           [](Model& m) { m.annex.texts["activations"].pop_back(); },
           [](Model& m) { m.annex.arrays["input_scale"] = Tensor::Of<double>({1}); },
           [](Model& m) { m.annex.texts["activations"].back() = "tanh"; },
           [](Model& m) { m.spec.learning.loss = "squared"; },
           [](Model& m) { m.encoding.labels.emplace_back("third"); }}) {
    Model model = sound;
    damage(model);
    EXPECT_TRUE(Refuses(CheckModel(model), "damaged"));
  }
}

// The file has learned the class of a b > 0, as "same" or "other".
TEST(Network, AStoredModelOfFormat4StillPredicts) {
  const Model model = ReadModelFile(NADIR_FIXTURES "/v4.model").value();
  Dataset rows{.rows = 4};
  rows.columns = {{"a", rows.Own(Numbers{1, 1, -1, -1})}, {"b", rows.Own(Numbers{1, -1, 1, -1})}};
  EXPECT_TRUE(Near(Predicted(model, rows), {1, 0, 0, 1}, 0.05));
}

}  // namespace
}  // namespace nadir::samples
