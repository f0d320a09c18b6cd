// Dictionary learning, against planted atoms, the lasso and the objective's definition.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "core/dictionary/family.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

using Rows = std::vector<Numbers>;

double Dot(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void AddTo(Numbers& sum, double factor, const Numbers& term) {
  for (size_t j = 0; j < sum.size(); ++j) sum[j] += factor * term[j];
}

Sample SampleOf(Rows rows) {
  const size_t count = rows.size();
  return {std::move(rows), Numbers(count), Numbers(count, 1)};
}

// Each row is a sum of three random atoms, and a little noise.
struct Planted {
  Rows atoms;
  Sample sample;

  explicit Planted(int rows = 200, int features = 8, int count = 12) {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    const auto draw = [&](double deviation) {
      Numbers numbers(features);
      for (double& number : numbers) number = deviation * normal(random);
      return numbers;
    };
    for (int k = 0; k < count; ++k) {
      const Numbers atom = draw(1);
      AddTo(atoms.emplace_back(features), 1 / std::sqrt(Dot(atom, atom)), atom);
    }
    Rows x;
    for (int i = 0; i < rows; ++i) {
      Numbers& row = x.emplace_back(draw(0.01));
      for (int term = 0; term < 3; ++term) {
        const double value = normal(random);
        AddTo(row, value, atoms[random() % count]);
      }
      for (double& value : row) value = static_cast<float>(value);
    }
    sample = SampleOf(std::move(x));
  }
};

Spec Learning(int64_t atoms = 12) {
  return {.problem = "dictionary",
          .data = {.ignore = {"y"}, .weights = "w"},
          .method = {.epochs = 12, .batch = 64},
          .learning = {.atoms = atoms}};
}

Spec Settling() {
  Spec spec = Learning();
  spec.method.epochs.reset();
  spec.solver.tol = 1e-4;
  return spec;
}

Rows AtomsOf(const Model& model) {
  const Tensor& atoms = *model.MainFit().annex.Find("atoms");
  Rows rows(atoms.shape[0]);
  for (int64_t k = 0; k < atoms.size(); ++k) rows[k / atoms.shape[1]].push_back(atoms[k]);
  return rows;
}

Rows Applied(const Model& model, const Dataset& dataset, bool transform) {
  const absl::StatusOr<Predictions> result = Predict(model, dataset, {.transform = transform});
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  Rows rows(dataset.rows);
  for (const Column& column : result->table.columns) {
    for (int64_t i = 0; i < dataset.rows; ++i)
      rows[i].push_back(At(std::get<Values>(column.cells), i));
  }
  return rows;
}

Numbers Residual(Numbers row, const Rows& atoms, const Numbers& code) {
  for (size_t k = 0; k < atoms.size(); ++k) AddTo(row, -code[k], atoms[k]);
  return row;
}

testing::AssertionResult Refuses(const absl::Status& status, const std::string& part) {
  if (std::string(status.message()).find(part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << status;
}

TEST(Dictionary, RecoversPlantedAtoms) {
  const Planted planted(3000, 20, 40);
  const Model model = Solved({.problem = "dictionary", .learning = {.atoms = 40}}, planted.sample);
  EXPECT_EQ(model.summary.status, SolveStatus::kFinished);
  const Rows found = AtomsOf(model);
  for (const Numbers& atom : planted.atoms) {
    double closest = 0;
    for (const Numbers& other : found) closest = std::max(closest, std::abs(Dot(atom, other)));
    EXPECT_GT(closest, 0.99);
  }
  for (const Numbers& atom : found) EXPECT_LE(Dot(atom, atom), 1);
}

TEST(Dictionary, CodesAreThoseOfTheLasso) {
  const Sample sample = Planted(300, 12, 30).sample;
  for (const double lambda : {0.3, 1e-3}) {
    Spec spec = Learning(37);
    spec.linear.lambda = {lambda};
    spec.method.epochs = 2;
    const Model model = Solved(spec, sample);
    EXPECT_LE(model.MainFit().quantities.at("code_gap"), 1e-6);
    const Rows codes = Applied(model, AsDataset(sample), true);
    Sample transposed = SampleOf(Rows(12));
    for (const Numbers& atom : AtomsOf(model)) {
      for (int j = 0; j < 12; ++j) transposed.x[j].push_back(atom[j]);
    }
    const Spec lasso =
        SpecFor("lasso", {.lambda = {lambda / 12}, .no_intercept = true, .no_standardize = true});
    for (int i = 0; i < 10; ++i) {
      transposed.y = sample.x[i];
      EXPECT_TRUE(Near(codes[i], Coefficients(Solved(lasso, transposed)), 1e-4)) << lambda;
    }
  }
}

TEST(Dictionary, ObjectiveAndResidualFollowTheirDefinitions) {
  Sample sample = Planted().sample;
  for (int i = 0; i < 200; ++i) sample.weights[i] = i % 3;
  Spec held_out = Learning();
  held_out.learning.validation = 0.2;
  for (const Spec& spec : {held_out, Settling()}) {
    const Model model = Solved(spec, sample);
    const Rows atoms = AtomsOf(model);
    const Rows codes = Applied(model, AsDataset(sample), true);
    const Rows rebuilt = Applied(model, AsDataset(sample), false);
    double loss = 0;
    Rows pulls(12, Numbers(8));
    for (int i = 0; i < 200; ++i) {
      Numbers residual = Residual(sample.x[i], atoms, codes[i]);
      loss += sample.weights[i] * Dot(residual, residual) / 2;
      for (int k = 0; k < 12; ++k) {
        loss += sample.weights[i] * model.MainFit().lambda * std::abs(codes[i][k]);
        AddTo(pulls[k], sample.weights[i] * codes[i][k], residual);
      }
      AddTo(residual, 1, rebuilt[i]);
      EXPECT_TRUE(Near(residual, sample.x[i], 1e-5));
    }
    double whole = 0;
    double across = 0;
    for (int k = 0; k < 12; ++k) {
      whole += Dot(pulls[k], pulls[k]);
      AddTo(pulls[k], -Dot(pulls[k], atoms[k]), atoms[k]);
      across += Dot(pulls[k], pulls[k]);
    }
    EXPECT_NEAR(model.summary.objective, loss / Dot(sample.weights, Numbers(200, 1)), 1e-7);
    EXPECT_NEAR(model.summary.gap, std::sqrt(across / whole), 2e-6);
    EXPECT_EQ(model.summary.gap <= 1e-4, spec.solver.tol.has_value());
    EXPECT_EQ(model.summary.status,
              spec.solver.tol ? SolveStatus::kStationary : SolveStatus::kFinished);
  }
}

TEST(Dictionary, OneSeedGivesOneResultOnAnyThreadsAndLayout) {
  const Sample sample = Planted(600, 20, 40).sample;
  Spec spec = Learning(70);
  spec.method = {.epochs = 3, .batch = 300};
  const Model model = Solved(spec, sample);
  for (const Layout layout : {Layout::kTable, Layout::kColumns, Layout::kFloatRows})
    EXPECT_EQ(AtomsOf(Solved(spec, sample, layout)), AtomsOf(model));
  const Model sparse = Solved(spec, sample, Layout::kSparse);
  EXPECT_NEAR(sparse.summary.objective / model.summary.objective, 1, 1e-2);
  EXPECT_TRUE(Near(Applied(model, AsDataset(sample, Layout::kSparse), true)[5],
                   Applied(model, AsDataset(sample), true)[5], 1e-5));
  spec.solver.threads = 1;
  EXPECT_EQ(AtomsOf(Solved(spec, sample)), AtomsOf(model));
  spec.solver.seed = 1;
  EXPECT_NE(AtomsOf(Solved(spec, sample)), AtomsOf(model));
}

TEST(Dictionary, UnitsAndRowsOfWeightZeroChangeNothing) {
  const Sample sample = Planted().sample;
  const Model model = Solved(Learning(), sample);
  for (const double factor : {0x1p-80, 0x1p80}) {
    Sample scaled = sample;
    for (Numbers& row : scaled.x) {
      for (double& value : row) value *= factor;
    }
    scaled.x.insert(scaled.x.begin() + 7, Numbers(8, 1e200));
    scaled.weights.insert(scaled.weights.begin() + 7, 0);
    scaled.y.push_back(0);
    const Model other = Solved(Learning(), scaled);
    EXPECT_EQ(AtomsOf(other), AtomsOf(model));
    EXPECT_NEAR(other.summary.objective / factor / factor, model.summary.objective, 1e-12);
  }
}

TEST(Dictionary, ScoresHeldOutRowsAndResumesExactly) {
  const Sample sample = Planted().sample;
  Spec spec = Learning();
  spec.learning.validation = 0.25;
  std::vector<Model> checkpoints;
  Numbers scores;
  const Model model =
      Solved(spec, AsDataset(sample),
             {.on_progress =
                  [&](const Progress& progress) {
                    if (progress.score) scores.push_back(progress.score->value);
                  },
              .wants_checkpoint = [] { return true; },
              .on_checkpoint = [&](Model m) { checkpoints.push_back(std::move(m)); }});
  ASSERT_EQ(scores.size(), 12);
  EXPECT_LT(scores.back(), scores.front());
  EXPECT_EQ(model.scores[2].source, "validation");
  EXPECT_NEAR(model.scores[2].value / scores.back(), 1, 1e-3);

  const Model resumed = Solved(spec, AsDataset(sample), {.resume = &checkpoints[4]});
  EXPECT_EQ(AtomsOf(resumed), AtomsOf(model));
  EXPECT_EQ(resumed.summary.iterations, 12);
  EXPECT_EQ(resumed.MainFit().annex.Find("validation")->size(), 12);
  checkpoints[4].state["row_moments"] = {NAN};
  EXPECT_LT(Solved(spec, AsDataset(sample), {.resume = &checkpoints[4]}).summary.objective,
            1.05 * model.summary.objective);
}

TEST(Dictionary, WarmStartGoesOnAndReplacesDeadAtoms) {
  const Dataset dataset = AsDataset(Planted().sample);
  Spec spec = Learning();
  spec.method.epochs = 1;
  Model first = Solved(spec, dataset);
  spec.learning.atoms.reset();
  EXPECT_LT(Solved(spec, dataset, {.warm_start = &first}).summary.objective,
            first.summary.objective);

  first.path[0].annex.arrays["atoms"] = Tensor::Of(std::vector<float>(96), {12, 8});
  const Model revived = Solved(Learning(), dataset, {.warm_start = &first});
  for (const double share : revived.MainFit().annex.Find("usage")->As<double>())
    EXPECT_GT(share, 0.02);

  EXPECT_TRUE(Refuses(Validate(Learning(5), dataset, &first), "has 12 atoms"));
  EXPECT_TRUE(Refuses(Validate(spec, AsDataset(Planted(50, 9).sample), &first), "8 columns"));
  const Model lasso = Solved(SpecFor("lasso", {.lambda = {0.1}}), Draw("lasso"));
  EXPECT_TRUE(Refuses(Validate(spec, dataset, &lasso), "is for lasso"));
}

TEST(Dictionary, StopsWithATrueAccount) {
  const Dataset dataset = AsDataset(Planted(1200).sample);
  for (const int polls : {0, 300}) {
    std::atomic<int> left = polls;
    const Model model = Solved(Learning(), dataset, {.cancelled = [&] { return left-- <= 0; }});
    EXPECT_EQ(model.summary.status, SolveStatus::kCancelled);
  }
  Spec spec = Learning();
  spec.solver.max_iterations = 2;
  EXPECT_EQ(Solved(spec, dataset).summary.status, SolveStatus::kLimit);
}

// Slow polls stand in for many rows.
TEST(Dictionary, AStoppedRunIsMeasuredOnASampleThatVerifyRepeats) {
  const Dataset dataset = AsDataset(Planted(4000).sample);
  Spec spec = Learning();
  spec.solver.tol = 0.999;  // Which a sample would meet.
  const Model model = Solved(spec, dataset, {.cancelled = [] {
                               std::this_thread::sleep_for(std::chrono::milliseconds(5));
                               return true;
                             }});
  EXPECT_EQ(model.summary.status, SolveStatus::kCancelled);
  EXPECT_LT(model.MainFit().quantities.at("measured_rows"), 4000);
  EXPECT_TRUE(HasNote(model, "of the 4000 rows"));
  EXPECT_TRUE(Verify(model, dataset)->holds);
  EXPECT_LT(Solved(Learning(), dataset, {.warm_start = &model}).summary.objective,
            model.summary.objective);
}

TEST(Dictionary, SolvesDegenerateInputs) {
  const Spec defaults{.problem = "dictionary"};
  const Model zeros = Solved(defaults, SampleOf(Rows(5, Numbers(3))));
  EXPECT_EQ(zeros.summary.objective, 0);
  EXPECT_TRUE(HasNote(zeros, "Every row is 0"));
  // With an atom along it, a row of norm 5 costs lambda (5 - lambda / 2).
  for (const Rows& rows : {Rows{{3, 4}}, Rows(40, {3, 4}), Rows{{5}, {-5}}}) {
    for (const Spec& spec : {defaults, Learning()})
      EXPECT_NEAR(Solved(spec, SampleOf(rows)).summary.objective, 0.5 * 4.75, 1e-3);
  }
  Spec spec = Learning();
  spec.linear.lambda = {1e300};
  const Model empty = Solved(spec, SampleOf({{3, 4}}));
  EXPECT_NEAR(empty.summary.objective, 12.5, 1e-12);
  EXPECT_TRUE(HasNote(empty, "Every code is 0"));
}

TEST(Dictionary, MissingCellsAreRefusedOrDropped) {
  Sample sample = Planted().sample;
  sample.x[3][2] = NAN;
  const Dataset dataset = AsDataset(sample, Layout::kTable);
  Spec spec = Learning();
  EXPECT_TRUE(Refuses(Validate(spec, dataset), "--missing"));
  spec.data.missing = "drop";
  const Model model = Solved(spec, dataset);
  EXPECT_EQ(model.summary.rows, 199);
  const Rows codes = Applied(model, dataset, true);
  EXPECT_TRUE(std::isnan(codes[3][0]));
  EXPECT_FALSE(std::isnan(codes[4][0]));
}

TEST(Dictionary, RefusesWhatItCannotDo) {
  const Dataset dataset = AsDataset(Planted().sample);
  const auto with_lambda = [&](Numbers lambda) {
    Spec spec = Learning();
    spec.linear.lambda = std::move(lambda);
    return Validate(spec, dataset);
  };
  EXPECT_TRUE(Refuses(with_lambda({0}), "above 0"));
  EXPECT_TRUE(Refuses(with_lambda({1, 2}), "one value"));
  EXPECT_TRUE(Refuses(with_lambda({1e-9}), "median norm"));
  EXPECT_TRUE(Refuses(Validate(Learning(5000), dataset), "at most 4096"));
  EXPECT_TRUE(Refuses(Validate(Learning(), AsDataset(SampleOf({{1}, {1e200}}))), "row 2"));
  EXPECT_TRUE(Refuses(Validate(Learning(), AsDataset(SampleOf({{1e-200}}))), "under 1e-30"));
}

TEST(Dictionary, NoticesOtherDataAndDamage) {
  Sample sample = Planted().sample;
  const Model model = Solved(Learning(), sample);
  Model boastful = model;
  boastful.summary.status = SolveStatus::kStationary;
  EXPECT_FALSE(Verify(boastful, AsDataset(sample))->holds);
  sample.x[0][0] += 1;
  EXPECT_FALSE(Verify(model, AsDataset(sample))->holds);
  for (const Tensor& atoms :
       {Tensor::Of(std::vector<float>(96, 1), {12, 8}), Tensor::Of(Numbers(96), {12, 8}),
        Tensor::Of(std::vector<float>(96, NAN), {12, 8}), Tensor::Of(std::vector<float>(96)),
        Tensor::Of(std::vector<float>(88), {11, 8})}) {
    Model damaged = model;
    damaged.path[0].annex.arrays["atoms"] = atoms;
    EXPECT_TRUE(Refuses(CheckModel(damaged), "damaged"));
  }
}

}  // namespace
}  // namespace nadir::samples
