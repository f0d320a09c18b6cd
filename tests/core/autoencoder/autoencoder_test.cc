// Autoencoders through the core's API, and contrastive divergence against its definition.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "core/api/export.h"
#include "core/api/predict.h"
#include "core/api/solve.h"
#include "core/api/verify.h"
#include "core/autoencoder/boltzmann.h"

namespace nadir::autoencoder {
namespace {

using network::Activation;
using Table = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Dataset Dense(const Table& table) {
  Dataset dataset{.rows = table.rows()};
  dataset.matrix = DenseMatrix{table.cols(), false,
                               dataset.Own(std::vector(table.data(), table.data() + table.size()))};
  return dataset;
}

// cos kt and sin kt for k = 1, 2, 3: uncorrelated columns of variance 1/2. So the best linear code
// of two numbers leaves a mean squared error of 1/3, though the rows lie on a curve.
Table Curve(Index rows, unsigned seed) {
  std::mt19937 random(seed);
  Table table(rows, 6);
  for (Index i = 0; i < rows; ++i) {
    const double t = std::uniform_real_distribution<double>(0, 2 * std::numbers::pi)(random);
    for (int k = 1; k <= 3; ++k) table.row(i).segment(2 * k - 2, 2) << cos(k * t), sin(k * t);
  }
  return table;
}

Spec Asking(std::vector<double> hidden, int64_t epochs) {
  Spec spec{.problem = "autoencoder", .learning = {.hidden = std::move(hidden)}};
  spec.method.epochs = epochs;
  return spec;
}

Spec Pretrained(Spec spec) {
  spec.learning.pretrain = "rbm";
  return spec;
}

double TestError(const Model& model, const Table& table) {
  return Predict(model, Dense(table), {.score = true}).value().scores[0].value;
}

Table Cells(const Dataset& dataset) {
  Table table(dataset.rows, dataset.columns.size());
  for (Index i = 0; i < table.rows(); ++i) {
    for (Index j = 0; j < table.cols(); ++j)
      table(i, j) = At(std::get<Values>(dataset.columns[j].cells), i);
  }
  return table;
}

Table Exported(const Model& model, const std::string& name) {
  const std::vector<ExportedArray> arrays = ExportArrays(model);
  const ExportedArray& array = *std::ranges::find(arrays, name, &ExportedArray::name);
  Table table(array.shape.size() == 1 ? 1 : array.shape[0], array.shape.back());
  for (Index i = 0; i < table.rows(); ++i) array.fill_row(i, std::span(&table(i, 0), table.cols()));
  return table;
}

bool Says(const absl::Status& status, const std::string& words) {
  return std::string(status.message()).find(words) != std::string::npos;
}

TEST(Autoencoder, ByDefaultItFollowsACurveThatNoLinearCodeCan) {
  for (const Spec& spec : {Asking({}, 40), Pretrained(Asking({}, 40))}) {
    const Model model = Solve(spec, Dense(Curve(1000, 1))).value();
    EXPECT_EQ(model.spec.learning.hidden, (std::vector<double>{64, 32, 2}));
    EXPECT_LT(TestError(model, Curve(500, 2)), 0.02);
    EXPECT_TRUE(Verify(model, Dense(Curve(1000, 1))).value().holds);
    EXPECT_FALSE(Verify(model, Dense(Curve(1000, 2))).value().holds);
  }
}

TEST(Autoencoder, DeepSigmoidsBeatTheBestLinearCodeInAShortRun) {
  Spec spec = Asking({100, 50, 25, 2}, 30);
  spec.learning.activation = "sigmoid";
  EXPECT_LT(TestError(Solve(spec, Dense(Curve(1000, 1))).value(), Curve(500, 2)), 0.2);
}

TEST(Autoencoder, OneLayerFindsThePrincipalComponents) {
  Table table(16, 4);  // Orthogonal columns of variance 16, 9, 4 and 1, around 100.
  for (int k = 0; k < table.size(); ++k)
    table.data()[k] = 100 + (4 - k % 4) * ((k / 4 >> k % 4 & 1) != 0 ? 1 : -1);
  Spec spec = Asking({2}, 500);
  spec.solver.algorithm = "lbfgs";
  EXPECT_NEAR(Solve(spec, Dense(table)).value().summary.objective, (4 + 1) / 4.0, 1e-4);
}

TEST(Autoencoder, TheExportedLayersGiveTheCodeTheReconstructionAndTheObjective) {
  const Table table = 3 * Curve(90, 1).array() + 7;
  const Model model = Solve(Asking({20, 3}, 5), Dense(table)).value();
  const auto layer = [&](const Table& in, const std::string& k) -> Table {
    return (in * Exported(model, "weights_" + k)).rowwise() + Exported(model, "bias_" + k).row(0);
  };
  const Table code = layer(layer(table, "0").cwiseMax(0), "1");
  const Table rebuilt = layer(layer(code, "2").cwiseMax(0), "3");
  EXPECT_TRUE(Cells(Predict(model, Dense(table), {.transform = true})->table).isApprox(code, 1e-5));
  const Table predicted = Cells(Predict(model, Dense(table))->table);
  EXPECT_TRUE(predicted.leftCols(6).isApprox(rebuilt, 1e-5));
  const Table squares = (rebuilt - table).cwiseAbs2();
  EXPECT_TRUE(predicted.col(6).isApprox(squares.rowwise().mean(), 1e-4));
  EXPECT_NEAR(model.summary.objective, squares.mean(), 1e-4 * squares.mean());
  EXPECT_NEAR(TestError(model, table), squares.mean(), 1e-4 * squares.mean());
}

TEST(Autoencoder, UnitsDoNotMatterAndAColumnThatOutweighsTheRestIsNamed) {
  Spec spec = Pretrained(Asking({20, 2}, 3));
  Table table = Curve(200, 1);
  const double plain = Solve(spec, Dense(table)).value().summary.objective;
  EXPECT_NEAR(Solve(spec, Dense(1e9 * (table.array() + 50))).value().summary.objective / 1e18,
              plain, 0.02 * plain);
  table.col(2) *= 1000;
  EXPECT_TRUE(Solve(spec, Dense(table)).value().summary.notes.at(0).starts_with("Column 'V3' has"));
  spec.svm.standardize = true;
  spec.method.epochs = 150;
  const Model model = Solve(spec, Dense(table)).value();
  EXPECT_LT((Cells(Predict(model, Dense(table))->table).col(5) - table.col(5)).squaredNorm() / 200,
            0.25);
}

TEST(Autoencoder, SparseRowsGiveWhatDenseOnesDo) {
  Table table = Table::Zero(200, 40);
  Dataset sparse{.rows = 200};
  std::vector<int64_t> starts(201);
  std::iota(starts.begin(), starts.end(), 0);
  std::vector<int32_t> indices(200);
  for (int i = 0; i < 200; ++i) table(i, indices[i] = i % 40) = 2;
  sparse.matrix = SparseMatrix{40, starts, indices, sparse.Own(std::vector<double>(200, 2))};
  const Spec spec = Pretrained(Asking({32, 8}, 5));
  const double dense = Solve(spec, Dense(table)).value().summary.objective;
  EXPECT_NEAR(Solve(spec, sparse).value().summary.objective, dense, 0.02 * dense);
}

TEST(Autoencoder, ConstantRowsAndASingleRowAreRebuiltExactly) {
  for (const Index rows : {1, 5}) {
    const Table table = Table::Constant(rows, 3, 2.5);
    EXPECT_EQ(TestError(Solve(Pretrained(Asking({4, 1}, 2)), Dense(table)).value(), table), 0);
  }
}

TEST(Pretraining, AloneItRebuildsRowsFarBetterThanTheirMeanWithEveryKindOfUnit) {
  std::mt19937 random(1);
  const auto sign = [&] { return random() % 2 == 0 ? 1.0 : -1.0; };
  const Table patterns = Table::NullaryExpr(3, 60, sign);
  const Table table = (Table(Table::NullaryExpr(600, 3, sign)) * patterns).array() + 5;
  for (const char* activation : {"relu", "sigmoid", "tanh"}) {
    Spec spec = Pretrained(Asking({40, 20, 5}, 1));
    spec.learning.activation = activation;
    spec.learning.learning_rate = 1e-12;
    EXPECT_LT(Solve(spec, Dense(table)).value().summary.objective, 3.0 / 4) << activation;
  }
}

TEST(Pretraining, OneSeedGivesOneResultOnAnyNumberOfThreads) {
  Spec spec = Pretrained(Asking({300, 200, 2}, 1));
  spec.learning.pretrain_epochs = 1;
  spec.method.batch = 128;
  const auto objective = [&](int threads, int seed) {
    spec.solver = {.threads = threads, .seed = seed};
    return Solve(spec, Dense(Curve(300, 1))).value().summary.objective;
  };
  EXPECT_EQ(objective(1, 4), objective(2, 4));
  EXPECT_NE(objective(1, 4), objective(1, 5));
}

TEST(Pretraining, CanBeCancelled) {
  Spec spec = Pretrained(Asking({8, 2}, 1));
  spec.learning.pretrain_epochs = 1'000'000'000;
  std::atomic<bool> stop = false;
  const SolveHooks hooks{.on_progress =
                             [&](const Progress& now) {
                               stop = stop || now.stage.find("epoch 3/") != std::string::npos;
                             },
                         .cancelled = [&] { return stop.load(); }};
  const Model model = Solve(spec, Dense(Curve(50, 1)), hooks).value();
  EXPECT_EQ(model.summary.status, SolveStatus::kCancelled);
  EXPECT_TRUE(CheckModel(model).ok());
}

TEST(Autoencoder, ItResumesFromACheckpointWithoutPretrainingALayerAgain) {
  const Spec spec = Pretrained(Asking({20, 2}, 6));
  const Dataset dataset = Dense(Curve(200, 1));
  std::vector<Model> checkpoints;
  const Model whole =
      Solve(spec, dataset,
            {.wants_checkpoint = [] { return true; },
             .on_checkpoint = [&](const Model& model) { checkpoints.push_back(model); }})
          .value();
  ASSERT_EQ(checkpoints.size(), 2 + 6);
  for (const int saved : {1, 2, 5}) {
    std::set<char> layers;
    const auto note_layer = [&](const Progress& now) {
      if (now.stage.starts_with("pretraining")) layers.insert(now.stage[now.stage.find('/') - 1]);
    };
    const Model& checkpoint = checkpoints[saved - 1];
    EXPECT_TRUE(Verify(checkpoint, dataset).value().holds);
    const Model resumed =
        Solve(spec, dataset, {.on_progress = note_layer, .resume = &checkpoint}).value();
    EXPECT_EQ(layers, saved == 1 ? std::set{'2'} : std::set<char>());
    EXPECT_EQ(resumed.summary.objective, whole.summary.objective);
    EXPECT_EQ(resumed.summary.iterations, 6);
    EXPECT_EQ(resumed.spec.learning.pretrain_epochs, whole.spec.learning.pretrain_epochs);
  }
}

TEST(Autoencoder, AWarmStartKeepsTheLayersAndRefusesOthers) {
  const Dataset dataset = Dense(Curve(200, 1));
  for (const std::vector<double>& hidden : {std::vector<double>{20, 2}, {2}}) {
    const Model first = Solve(Asking(hidden, 3), dataset).value();
    const Model second = Solve(Asking({}, 3), dataset, {.warm_start = &first}).value();
    EXPECT_EQ(second.spec.learning.hidden, hidden);
    EXPECT_LT(second.summary.objective, first.summary.objective);
    EXPECT_TRUE(Says(Validate(Asking({20, 3}, 3), dataset, &first), "that model has --hidden"));
    EXPECT_TRUE(Says(Validate(Pretrained(Asking({}, 3)), dataset, &first), "give only one"));
    EXPECT_TRUE(
        Says(Validate(Asking({}, 3), Dense(Curve(200, 1).leftCols(5)), &first), "warm_start"));
  }
}

TEST(Autoencoder, AModelWhoseWidthsDisagreeIsDamaged) {
  Model model = Solve(Asking({8, 2}, 1), Dense(Curve(20, 1))).value();
  for (const std::vector<double>& hidden : {std::vector<double>{}, {8}, {8, 3}, {8, 2, 8}}) {
    model.spec.learning.hidden = hidden;
    EXPECT_FALSE(CheckModel(model).ok());
  }
}

class GradientCopy final : public BlockUpdate {
 public:
  explicit GradientCopy(float* out) : out_(out) {}
  void Apply(Index first, Index count, const float* gradient, float /*penalty*/) const override {
    std::copy_n(gradient, count, out_ + first);
  }

 private:
  float* out_;
};

TEST(ContrastiveDivergence, ItsMeanIsTheSumOverTheHiddenStates) {
  constexpr int kRows = 20'000;
  const Eigen::Vector3d v(1, 0, 0.5), c(0.3, -0.2, 0.1);
  const Eigen::Vector2d b(-0.5, 0.4);
  const auto w = (Eigen::Matrix<double, 3, 2>() << 1, -2, 0.5, 1.5, -1, 0.7).finished();
  const auto sigmoid = [](const Vector& z) -> Vector { return 1 / (1 + (-z.array()).exp()); };
  const Vector up = sigmoid(w.transpose() * v + b);
  Table expected = Table::Zero(4, 3);  // With the biases as a last row and a last column.
  const auto add = [&](double share, const Vector& visible) {
    expected += share * (Vector(4) << visible, 1).finished() *
                (Vector(3) << sigmoid(w.transpose() * visible + b), 1).finished().transpose();
  };
  add(-1, v);
  for (int state = 0; state < 4; ++state) {
    const Eigen::Vector2d h(state % 2, state >> 1);
    add((h.array() > 0).select(up, 1 - up.array()).prod(), sigmoid(w * h + c));
  }

  const BoltzmannMachine machine{{3, 2, Activation::kSigmoid}, Activation::kSigmoid};
  const auto place = [&](int i, int o) {
    return o < 2 ? machine.layer.Place(i, o) : machine.VisibleBias(i);
  };
  std::vector<float> x(machine.size());
  Table given(4, 3);
  given << w, c, b.transpose(), 0;
  for (int k = 0; k < 11; ++k) x[place(k / 3, k % 3)] = static_cast<float>(given.data()[k]);
  const Features features{1, 3, DenseMatrix{3, false, std::span<const double>(v.data(), 3)}};
  const network::ScaledRows rows(features, network::Scaling::Identity(3));
  const ContrastiveDivergence form(machine, rows, Array::Ones(1), 1);
  std::vector<float> gradient(x.size());
  const double share = 1.0 / kRows;
  Team::Gather(1, [&](Team& team) {
    form.Blocks()->MakeGradient(kRows)->Compute(std::vector<int32_t>(kRows), &share, x.data(), team,
                                                GradientCopy(gradient.data()));
  });
  for (int k = 0; k < 11; ++k)
    EXPECT_NEAR(std::exchange(gradient[place(k / 3, k % 3)], 0), expected.data()[k], 0.005) << k;
  EXPECT_EQ(std::ranges::count(gradient, 0), std::ssize(gradient));  // The padding.
}

}  // namespace
}  // namespace nadir::autoencoder
