// SVMs from the request to the predictions, against worked answers and plain loops.
#include <algorithm>
#include <cmath>
#include <random>

#include "core/api/export.h"
#include "core/api/fold_board.h"
#include "core/api/memory.h"
#include "core/api/predict.h"
#include "core/api/verify.h"
#include "core/prediction/confusion.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

// Overlapping clouds, one a class, in columns of different means and scales.
Sample Clouds(int classes, int rows = 60, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<float> noise;
  Sample sample;
  for (int i = 0; i < rows; ++i) {
    const int label = i % classes;
    const float angle = 6.3F * label / classes;
    sample.x.push_back({noise(random) + 1.3F * std::cos(angle),
                        2 * noise(random) + 3 * std::sin(angle) + 1,
                        i % 5 == 0 ? noise(random) : 0});
    sample.y.push_back(label);
    sample.weights.push_back(1);
  }
  return sample;
}

Spec Svm(const char* kernel = "linear", const Numbers& costs = {}) {
  Spec spec{.problem = "svm", .data = {.target = "y", .weights = "w"}, .solver = {.tol = 1e-9}};
  spec.svm = {.c = costs, .kernel = kernel};
  if (spec.svm.kernel == "poly") spec.svm.coef0 = 1;
  return spec;
}

Numbers Exported(const Model& model, const std::string& name,
                 const std::vector<int64_t>& shape = {}) {
  for (const ExportedArray& array : ExportArrays(model)) {
    if (array.name != name) continue;
    EXPECT_TRUE(shape.empty() || array.shape == shape) << name;
    Numbers all(CountEntries(array.shape));
    const size_t width = array.shape.back();
    for (size_t row = 0; row * width < all.size(); ++row)
      array.fill_row(row, std::span(all).subspan(row * width, width));
    return all;
  }
  ADD_FAILURE() << "no array " << name;
  return {};
}

// The columns after the prediction, one after another.
Numbers ScoresOf(const Model& model, const Dataset& rows) {
  const Predictions predictions = Predict(model, rows).value();
  Numbers all;
  for (const Column& column : std::span(predictions.table.columns).subspan(1)) {
    for (int64_t i = 0; i < rows.rows; ++i) all.push_back(At(std::get<Values>(column.cells), i));
  }
  return all;
}

Numbers ClassesOf(const Model& model, const Dataset& rows, const PredictOptions& options = {}) {
  const Predictions predictions = Predict(model, rows, options).value();
  const auto codes = std::get<Text>(predictions.table.columns[0].cells).codes;
  return {codes.begin(), codes.end()};
}

Numbers Counts(const Annex& annex, int64_t classes) {
  const Tensor counts = Confusions(annex, classes).at(0).counts;
  return {counts.As<double>().begin(), counts.As<double>().end()};
}

bool Mentions(const absl::Status& status, const char* part) {
  return absl::IsInvalidArgument(status) && status.message().find(part) != std::string::npos;
}

TEST(Svm, TwoPointsByHand) {
  // The boundary is x = 2, so w = 1 and c = -2, with alphas of 1/2.
  const Sample sample{{{1}, {3}, {7}}, {0, 1, 1}, {1, 1, 1}};
  Spec spec = Svm();
  spec.svm.hard_margin = true;
  const Model model = Solved(spec, sample);
  EXPECT_TRUE(Near(Exported(model, "coef", {1}), {1}, 1e-6));
  EXPECT_TRUE(Near(Exported(model, "intercept", {1}), {-2}, 1e-6));
  EXPECT_NEAR(model.MainFit().quantities.at("margin"), 1, 1e-6);
  EXPECT_EQ(ClassesOf(model, AsDataset(sample), {.threshold = 2}), (Numbers{0, 0, 1}));

  // With k between the two rows, each alpha is 1 / (1 - k).
  spec.svm.kernel = "rbf";
  spec.svm.kernel_gamma = {0.25};
  const Model curved = Solved(spec, Sample{{{1}, {3}}, {0, 1}, {1, 1}});
  const double alpha = 1 / (1 - std::exp(-1));
  EXPECT_TRUE(Near(Exported(curved, "dual_coef", {2}), {-alpha, alpha}, 1e-6));
  EXPECT_EQ(Exported(curved, "support"), (Numbers{0, 1}));
}

TEST(Svm, NamesTheClassesThatOverlap) {
  Spec spec = Svm();
  spec.svm.hard_margin = true;
  spec.svm.multiclass = "one-vs-one";
  const Model model = Solved(spec, Sample{{{0}, {5}, {6}, {7}}, {0, 1, 2, 1}, {1, 1, 1, 1}});
  EXPECT_EQ(model.summary.status, SolveStatus::kInfeasible);
  EXPECT_TRUE(HasNote(model, "class '2' from class '1'"));
  EXPECT_FALSE(model.MainFit().quantities.contains("margin"));
}

TEST(Svm, KernelModelIsItsExportedSupportVectors) {
  const Sample sample = Clouds(2);
  Spec spec = Svm("rbf", {3});
  spec.svm.kernel_gamma = {0.3};
  const Model model = Solved(spec, sample);
  const Numbers support = Exported(model, "support");
  const Numbers beta = Exported(model, "dual_coef");
  ASSERT_LT(support.size(), sample.x.size());
  EXPECT_EQ(model.annex.Find("support_vectors")->size(), 3 * std::ssize(support));
  const double intercept = Exported(model, "intercept")[0];
  Numbers scores(sample.rows(), intercept);
  double objective = 0;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    for (size_t s = 0; s < support.size(); ++s) {
      double distance = 0;
      for (int j = 0; j < 3; ++j) distance += std::pow(sample.x[i][j] - sample.x[support[s]][j], 2);
      scores[i] += beta[s] * std::exp(-0.3 * distance);
    }
    objective += 3 * std::max(0.0, 1 - (2 * sample.y[i] - 1) * scores[i]);
  }
  for (size_t s = 0; s < support.size(); ++s)
    objective += beta[s] * (scores[support[s]] - intercept) / 2;
  EXPECT_NEAR(model.summary.objective, objective, 1e-9 * objective);
  EXPECT_TRUE(Near(ScoresOf(model, AsDataset(sample)), scores, 1e-10));
}

class EachKernel : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Svm, EachKernel, testing::Values("linear", "rbf", "poly"),
                         [](const auto& info) { return std::string(info.param); });

TEST_P(EachKernel, LayoutsAgreeInSolvingAndInPredicting) {
  const Sample sample = Clouds(2);
  const Sample fresh = Clouds(2, 20, 2);
  for (const bool standardize : {false, true}) {
    Spec spec = Svm(GetParam());
    spec.svm.standardize = standardize;
    const Numbers wanted = ScoresOf(Solved(spec, sample), AsDataset(fresh));
    for (const Layout layout :
         {Layout::kTable, Layout::kColumns, Layout::kFloatRows, Layout::kSparse}) {
      const Model model = Solved(spec, sample, layout);
      for (const Layout given : {layout, Layout::kRows, Layout::kSparse})
        EXPECT_TRUE(Near(ScoresOf(model, AsDataset(fresh, given)), wanted, 1e-3));
    }
  }
}

TEST_P(EachKernel, GenotypesAreTheirCounts) {
  const Sample sample = Draw("logistic", {.rows = 30, .genotypes = true});
  const Spec spec = Svm(GetParam());
  EXPECT_TRUE(Near(
      ScoresOf(Solved(spec, sample, Layout::kGenotypes), AsDataset(sample, Layout::kGenotypes)),
      ScoresOf(Solved(spec, sample), AsDataset(sample)), 1e-3));
}

TEST_P(EachKernel, WeightsRepeatRowsAndStandardizingRemovesUnits) {
  Sample weighted = Clouds(3);
  Sample repeated;
  for (int64_t i = 0; i < weighted.rows(); ++i) {
    weighted.weights[i] = static_cast<double>(i % 4);
    const Numbers& x = weighted.x[i];
    for (int k = 0; k < i % 4 * (weighted.y[i] == 1 ? 2 : 1); ++k) {
      repeated.x.push_back({x[0] * 1e6 + 3e8, x[1] / 1024, x[2] - 5});
      repeated.y.push_back(weighted.y[i]);
      repeated.weights.push_back(1);
    }
  }
  Spec spec = Svm(GetParam());
  EXPECT_TRUE(HasNote(Solved(Svm("rbf"), repeated), "--standardize"));
  spec.svm.standardize = true;
  const double wanted = Solved(spec, repeated).summary.objective;
  spec.data.class_weight = {"1=2"};
  const Model model = Solved(spec, weighted);
  EXPECT_NEAR(model.summary.objective, wanted, 1e-7 * wanted);
  EXPECT_TRUE(model.summary.notes.empty());
  // The confusion counts rows by their own weights alone, as a test's does.
  EXPECT_EQ(Counts(model.annex, 3),
            Counts(Predict(model, AsDataset(weighted), {.score = true})->annex, 3));
}

TEST_P(EachKernel, ManyClassesAreTheirTwoClassModels) {
  constexpr int kClasses = 4;
  const Sample sample = Clouds(kClasses, 80);
  const Dataset rows = AsDataset(sample);
  for (const bool by_pairs : {false, true}) {
    double objective = 0;
    Numbers wanted(kClasses * sample.rows());
    for (int positive = 0; positive < kClasses; ++positive) {
      for (int negative = 0; negative < (by_pairs ? positive : 1); ++negative) {
        Sample two = sample;
        for (int64_t i = 0; i < two.rows(); ++i) {
          two.weights[i] = !by_pairs || sample.y[i] == positive || sample.y[i] == negative;
          two.y[i] = sample.y[i] == positive;
        }
        const Model part = Solved(Svm(GetParam()), two);
        objective += part.summary.objective;
        const Numbers z = ScoresOf(part, rows);
        for (int64_t i = 0; i < two.rows(); ++i)
          wanted[(by_pairs && z[i] <= 0 ? negative : positive) * two.rows() + i] +=
              by_pairs ? 1 : z[i];
      }
    }
    Spec spec = Svm(GetParam());
    spec.svm.multiclass = by_pairs ? "one-vs-one" : "one-vs-rest";
    const Model model = Solved(spec, sample);
    EXPECT_NEAR(model.summary.objective, objective, 1e-8 * objective);
    EXPECT_TRUE(Near(ScoresOf(model, rows), wanted, 1e-3));
    const Numbers classes = ClassesOf(model, rows);
    Numbers confusion(size_t{kClasses} * kClasses);
    for (int64_t i = 0; i < sample.rows(); ++i) {
      int first_best = 0;
      for (int k = 1; k < kClasses; ++k) {
        if (wanted[k * sample.rows() + i] > wanted[first_best * sample.rows() + i]) first_best = k;
      }
      EXPECT_EQ(classes[i], first_best);
      ++confusion[kClasses * sample.y[i] + first_best];
    }
    EXPECT_EQ(Counts(model.annex, kClasses), confusion);
    Exported(model, "intercept", {by_pairs ? 6 : 4});
  }
}

TEST(Svm, CrossValidatesEachSettingOnItsOwnFolds) {
  const Sample sample = Clouds(3);
  Dataset dataset = AsDataset(sample);
  Numbers folds;
  for (int64_t i = 0; i < sample.rows(); ++i) folds.push_back(static_cast<double>(i / 3 % 2));
  dataset.columns.push_back({"fold", Values(dataset.Own(folds))});
  Spec spec = Svm("rbf", {10, 0.1});
  spec.svm.kernel_gamma = {2, 0.1};
  spec.svm.standardize = true;
  const Model untuned = Solved(spec, dataset);
  EXPECT_TRUE(Mentions(Predict(untuned, dataset).status(), "--C one of 0.1, 10 and --gamma"));
  Exported(untuned, "intercept", {4, 3});

  Spec tuned = spec;
  tuned.tuning.cv_folds = "fold";
  const Model model = Solved(tuned, dataset);
  EXPECT_EQ(Exported(model, "C"), (Numbers{0.1, 0.1, 10, 10}));
  Numbers errors;
  for (const Fit& fit : model.path) {
    spec.svm.c = {fit.quantities.at("C")};
    spec.svm.kernel_gamma = {fit.quantities.at("gamma")};
    EXPECT_NEAR(Solved(spec, sample).summary.objective, fit.objective, 1e-8 * fit.objective);
    double wrong = 0;
    for (const double fold : {0, 1}) {
      Sample rest = sample;
      for (int64_t i = 0; i < rest.rows(); ++i) rest.weights[i] = folds[i] != fold;
      const Numbers classes = ClassesOf(Solved(spec, rest), dataset);
      for (int64_t i = 0; i < rest.rows(); ++i)
        wrong += folds[i] == fold && classes[i] != sample.y[i];
    }
    errors.push_back(wrong / static_cast<double>(sample.rows()));
  }
  EXPECT_TRUE(Near(model.cross_validation->mean, errors, 1e-12));
  EXPECT_EQ(errors[*model.chosen], *std::ranges::min_element(errors));
  EXPECT_EQ(Exported(model, "support").size(), model.MainFit().quantities.at("support_vectors"));

  const FoldTask task{1, {10, 10, 0.1, 0.1}};
  EXPECT_EQ(FoldNumbers(Solve(tuned, dataset, {.fold_task = &task})->state, 1).size(), 4 + 2);
}

TEST_P(EachKernel, EveryCheckpointIsTrueAndResumes) {
  const Dataset dataset = AsDataset(Clouds(3, 45));
  Spec spec = Svm(GetParam(), {0.1, 1});
  spec.tuning.cv = 2;
  std::vector<Model> checkpoints;
  const Model whole =
      Solved(spec, dataset,
             {.wants_checkpoint = [] { return true; },
              .on_checkpoint = [&](Model model) { checkpoints.push_back(std::move(model)); }});
  ASSERT_GE(checkpoints.size(), 6);
  for (size_t k = 0; k < checkpoints.size(); k += 1 + checkpoints.size() / 12) {
    const Model& checkpoint = checkpoints[k];
    EXPECT_EQ(Verify(checkpoint, dataset)->discrepancy, "");
    const Fit& last = checkpoint.path.back();
    EXPECT_LE(last.objective * (1 - last.gap),
              whole.path[checkpoint.path.size() - 1].objective * (1 + 1e-12));
    const Model resumed = Solved(spec, dataset, {.resume = &checkpoint});
    EXPECT_EQ(resumed.summary.status, SolveStatus::kOptimal);
    EXPECT_EQ(resumed.summary.algorithm, whole.summary.algorithm);
    EXPECT_NEAR(resumed.summary.objective, whole.summary.objective, 1e-8 * whole.summary.objective);
    EXPECT_EQ(resumed.cross_validation->mean, whole.cross_validation->mean);
    EXPECT_EQ(Counts(resumed.annex, 3), Counts(whole.annex, 3));
  }
}

TEST_P(EachKernel, StopsWithATrueModelAndGoesOnFromIt) {
  const Dataset dataset = AsDataset(Clouds(4));
  Spec spec = Svm(GetParam());
  spec.solver.threads = 1;
  const Model whole = Solved(spec, dataset);
  for (const int64_t steps : {0, 2}) {
    int64_t done = 0;
    const Model stopped = Solved(spec, dataset,
                                 {.on_progress = [&](const Progress& now) { done = now.iteration; },
                                  .cancelled = [&] { return done >= steps; }});
    EXPECT_EQ(stopped.summary.status, SolveStatus::kCancelled);
    EXPECT_GE(stopped.summary.gap, 1 - whole.summary.objective / stopped.summary.objective);
    EXPECT_EQ(ClassesOf(stopped, dataset).size(), 60);
    EXPECT_EQ(Solved(spec, dataset, {.warm_start = &stopped}).summary.status,
              SolveStatus::kOptimal);
  }
  EXPECT_LE(Solved(spec, dataset, {.warm_start = &whole}).summary.iterations,
            whole.summary.iterations);
  EXPECT_EQ(Solved(spec, AsDataset(Clouds(4, 41, 7)), {.warm_start = &whole}).summary.status,
            SolveStatus::kOptimal);
  EXPECT_TRUE(Mentions(Validate(spec, AsDataset(Clouds(3)), &whole), "other classes"));
  EXPECT_FALSE(Verify(whole, AsDataset(Clouds(4, 60, 2)))->holds);
}

TEST_P(EachKernel, AStopLeavesNoClassWithoutAModel) {
  Sample sample = Clouds(4, 400);
  for (int64_t i = 0; i < sample.rows(); ++i) sample.x[i][2] += 12 * sample.y[i];
  const Dataset dataset = AsDataset(sample);
  Spec spec = Svm(GetParam());
  spec.svm.multiclass = "one-vs-one";
  spec.svm.standardize = true;
  const Model stopped = Solved(spec, dataset, {.cancelled = [] { return true; }});
  EXPECT_TRUE(HasNote(stopped, "6 rough"));
  const Numbers classes = ClassesOf(stopped, dataset);
  int right = 0;
  for (int64_t i = 0; i < sample.rows(); ++i) right += classes[i] == sample.y[i];
  EXPECT_GT(right, 360);
}

TEST_P(EachKernel, AnEarlyStopGivesNoModelWorseThanItsStart) {
  for (const int classes : {2, 4}) {
    const Dataset dataset = AsDataset(Clouds(classes));
    Spec spec = Svm(GetParam());
    spec.solver.threads = 1;
    std::optional<Model> first;
    const Model whole = Solved(spec, dataset,
                               {.wants_checkpoint = [&] { return !first; },
                                .on_checkpoint = [&](Model model) { first = std::move(model); }});
    ASSERT_TRUE(first);
    for (int patience = 0; spec.svm.kernel != "linear" && patience < 12; ++patience) {
      int calls = 0;
      const Model stopped = Solved(
          spec, dataset, {.cancelled = [&] { return ++calls > patience; }, .resume = &*first});
      EXPECT_LE(stopped.summary.gap, first->summary.gap + 1e-9) << patience;
    }
    spec.solver.time_limit = 1e-9;
    if (spec.svm.kernel != "linear") {
      EXPECT_TRUE(absl::IsDeadlineExceeded(Solve(spec, dataset, {.warm_start = &whole}).status()));
      continue;
    }
    const Model kept = Solved(spec, dataset, {.warm_start = &whole});
    EXPECT_NEAR(kept.summary.objective, whole.summary.objective, 1e-6 * whole.summary.objective);
    EXPECT_EQ(Verify(kept, dataset)->discrepancy, "");
  }
}

TEST(Svm, VerifyAllowsForTheRoundingOfALargePolynomial) {
  for (const float offset : {30, 100, 300, 1000}) {
    Sample sample = Clouds(2, 200);
    for (size_t i = 0; i < sample.x.size(); ++i) {
      sample.x[i][0] += sample.y[i] > 0 ? -2 : 2;
      for (auto& value : sample.x[i]) value += offset;
    }
    Spec spec = Svm("poly");
    spec.solver.tol = 1e-4;
    spec.svm.hard_margin = true;
    const Dataset dataset = AsDataset(sample);
    Model model = Solved(spec, dataset);
    EXPECT_EQ(Verify(model, dataset)->discrepancy, "") << offset;
    model.path[0].objective = 2 * model.path[0].objective + 1;
    EXPECT_FALSE(Verify(model, dataset)->holds);
  }
}

TEST(Svm, BatchesApproachTheModelOfAllTheRows) {
  Spec spec = Svm("linear", {0.01});
  spec.svm.standardize = true;
  Spec online = spec;
  online.solver = {.algorithm = "sgd"};
  online.method.epochs = 1;
  Sample all;
  std::optional<Model> model;
  for (unsigned batch = 0; batch < 20; ++batch) {
    // The last is a single row, of one class.
    const Sample rows = Clouds(2, batch == 0 ? 200 : (batch < 19 ? 40 : 1), batch);
    all.x.insert(all.x.end(), rows.x.begin(), rows.x.end());
    all.y.insert(all.y.end(), rows.y.begin(), rows.y.end());
    model = Solved(online, AsDataset(rows), {.warm_start = model ? &*model : nullptr});
    online.svm.c.clear();
  }
  EXPECT_TRUE(HasNote(*model, "has seen 920 rows"));
  all.weights.assign(all.y.size(), 1);
  const Model exact = Solved(spec, all);
  const auto excess = [&](const Model& found) {
    double objective = 0;
    for (int j = 0; j < 3; ++j)
      objective += std::pow(Coefficients(found)[j] * (*exact.annex.Find("scales"))[j], 2) / 2;
    const Numbers z = ScoresOf(found, AsDataset(all));
    for (size_t i = 0; i < z.size(); ++i)
      objective += 0.01 * std::max(0.0, 1 - (2 * all.y[i] - 1) * z[i]);
    return objective / exact.summary.objective - 1;
  };
  EXPECT_NEAR(excess(exact), 0, 1e-12);
  // The first batch alone is far off, and one pass over them all is within a few percent.
  EXPECT_GT(excess(Solved(spec, Clouds(2, 200, 0))), 0.15);
  EXPECT_LT(excess(*model), 0.03);
}

TEST(Svm, PolynomialOnHugeValuesEndsWithAHint) {
  Sample sample = Clouds(2);
  for (Numbers& row : sample.x) row = {row[0] + 1e5, row[1] + 1e5};
  Spec spec = Svm("poly");
  spec.solver = {.max_iterations = 20};
  EXPECT_TRUE(HasNote(Solved(spec, sample), "--standardize"));
  spec.svm.standardize = true;
  EXPECT_EQ(Solved(spec, sample).summary.status, SolveStatus::kOptimal);
}

TEST(Svm, RefusesWhatItCannotDo) {
  const auto refuses = [](const Spec& spec, const Sample& sample, const char* part) {
    return Mentions(Validate(spec, AsDataset(sample)), part);
  };
  const auto with = [](auto change, const char* kernel = "linear") {
    Spec spec = Svm(kernel);
    change(spec);
    return spec;
  };
  const Sample three = Clouds(3);
  EXPECT_TRUE(refuses(Svm(), Clouds(1), "only one class"));
  EXPECT_TRUE(refuses(with([](Spec& s) { s.svm.kernel_gamma = {1}; }), three, "needs a kernel"));
  EXPECT_TRUE(
      refuses(with([](Spec& s) { s.linear.penalty = "l1"; }, "rbf"), three, "linear kernel only"));
  EXPECT_TRUE(refuses(with([](Spec& s) { s.data.positive = "1"; }), three, "needs two classes"));
  EXPECT_TRUE(refuses(with([](Spec& s) { s.tuning = {.cv = 2, .cv_measure = "auc"}; }), three,
                      "two classes"));
  EXPECT_TRUE(refuses(with([](Spec& s) { s.tuning = {.cv = 2, .cv_measure = "mse"}; }), three,
                      "use error"));
  Sample extreme = three;
  extreme.x[4][1] = NAN;
  EXPECT_TRUE(refuses(Svm(), extreme, "row 5"));
  extreme.x[4][1] = 1e200;
  EXPECT_TRUE(refuses(Svm(), extreme, "--standardize"));
  extreme.x[4][1] = 1e30;
  EXPECT_TRUE(refuses(Svm("poly"), extreme, "the kernel reaches"));
  EXPECT_TRUE(Mentions(Predict(Solved(Svm(), three), AsDataset(three), {.threshold = 0}).status(),
                       "two classes"));
}

TEST(Svm, NoticesEveryDamagedArray) {
  Spec spec = Svm("rbf");
  spec.svm.standardize = true;
  for (const Layout layout : {Layout::kRows, Layout::kSparse}) {
    Model model = Solved(spec, Clouds(3), layout);
    for (Annex* annex : {&model.annex, &model.path[0].annex}) {
      for (auto& [name, array] : annex->arrays) {
        if (name == "training_confusion") continue;
        const Tensor sound = array;
        for (const Tensor& bad :
             {Tensor::Of(Numbers{1}), Tensor::Of(Numbers(sound.size(), NAN), sound.shape)}) {
          array = bad;
          EXPECT_TRUE(Mentions(CheckModel(model), "damaged")) << name;
        }
        array = sound;
      }
    }
  }
}

TEST(Svm, CountsTheKernelCacheAsMemory) {
  const Dataset dataset = AsDataset(Clouds(2, 20'000));
  Spec spec = Svm("rbf");
  spec.svm.cache_size = 10;
  const int64_t small = EstimateMemory(spec, dataset);
  spec.svm.cache_size = 110;
  EXPECT_EQ(EstimateMemory(spec, dataset) - small, 100 << 20);
}

}  // namespace
}  // namespace nadir::samples
