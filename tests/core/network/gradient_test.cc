// Every layer, activation and loss against finite differences of a plain network in doubles.
#include <random>
#include <thread>

#include "core/linalg/interrupt.h"
#include "core/linalg/lane_math.h"
#include "core/linalg/parallel.h"
#include "core/network/objective.h"
#include "tests/core/solver/samples.h"

namespace nadir::network {
namespace {

using samples::Layout;
using samples::Numbers;

enum class Head { kClasses, kNumber, kInputs };

struct Case {
  Head head;
  Activation activation;
  std::vector<Index> hidden;
  Layout layout = Layout::kRows;
  samples::Recipe recipe = {.rows = 23, .columns = 7};
};

double Plainly(Activation activation, double z) {
  if (activation == Activation::kRelu) return std::max(z, 0.0);
  if (activation == Activation::kSigmoid) return 1 / (1 + std::exp(-z));
  return activation == Activation::kTanh ? std::tanh(z) : z;
}

// A network with random weights and biases, on weighted rows, under an elastic net.
class Posed {
 public:
  static constexpr double kLambda = 0.01;

  explicit Posed(const Case& given)
      : head_(given.head),
        sample_(samples::Draw(head_ == Head::kClasses ? "multinomial" : "lasso", given.recipe)) {
    for (int64_t i = 0; i < sample_.rows(); ++i)
      sample_.weights[i] = static_cast<double>((i + 1) % 4);
    dataset_ = AsDataset(sample_, given.layout);
    const bool has_response = head_ == Head::kClasses || head_ == Head::kNumber;
    Spec spec{.problem = has_response ? "network" : "autoencoder"};
    if (has_response) spec.data.target = "y";
    spec.data.weights = "w";
    spec.linear.penalty = "elastic-net";
    spec.learning = {.loss = head_ == Head::kClasses ? "cross-entropy" : "squared",
                     .validation = 0};
    examples_ = ReadExamples(spec, dataset_, nullptr).value();

    const Index outputs = head_ == Head::kClasses ? 3 : (has_response ? 1 : sample_.columns());
    perceptron_ = {Architecture(sample_.columns()), examples_.moments.KeepingZeros(),
                   Scaling::Identity(outputs)};
    if (head_ == Head::kNumber) perceptron_.output = {{3}, {2}};
    for (const Index width : given.hidden) perceptron_.architecture.Add(width, given.activation);
    perceptron_.architecture.Add(outputs, Activation::kLinear);
    perceptron_.weights = FirstWeights(perceptron_.architecture, perceptron_.input, 1);
    for (const Layer& layer : layers()) {
      for (Index o = 0; o < layer.outputs; ++o)
        perceptron_.weights[layer.Place(layer.inputs, o)] = static_cast<float>(std::sin(o + 1) / 3);
    }
  }

  std::span<const Layer> layers() const { return perceptron_.architecture.layers(); }
  const std::vector<float>& weights() const { return perceptron_.weights; }

  double Value(Vector& gradient) const {
    return Objective(examples_, perceptron_)
        .Value(weights().data(), examples_.rows.training, kLambda, gradient);
  }

  double PlainValue(const Numbers& x) const {
    double loss = 0;
    double total = 0;
    for (int64_t i = 0; i < sample_.rows(); ++i) {
      loss += sample_.weights[i] * Loss(i, Outputs(i, x));
      total += sample_.weights[i];
    }
    double penalty = 0;
    for (const Layer& layer : layers()) {
      for (Index k = 0; k < layer.inputs * layer.outputs; ++k) {
        const double weight = x[layer.Place(k / layer.outputs, k % layer.outputs)];
        penalty += std::abs(weight) / 2 + weight * weight / 4;
      }
    }
    return loss / total + kLambda * penalty;
  }

 private:
  Numbers Outputs(int64_t row, const Numbers& x) const {
    Numbers values = sample_.x[row];
    for (Index j = 0; j < sample_.columns(); ++j)
      values[j] = (values[j] - perceptron_.input.centers[j]) * perceptron_.input.Multiplier(j);
    for (const Layer& layer : layers()) {
      values.push_back(1);
      Numbers next(layer.outputs);
      for (Index o = 0; o < layer.outputs; ++o) {
        for (Index i = 0; i <= layer.inputs; ++i) next[o] += values[i] * x[layer.Place(i, o)];
        next[o] = Plainly(layer.activation, next[o]);
      }
      values = next;
    }
    return values;
  }

  double Loss(int64_t row, const Numbers& z) const {
    const double y = sample_.y[row];
    if (head_ == Head::kNumber) return std::pow(z[0] - (y - 3) / 2, 2);
    if (head_ == Head::kClasses)
      return std::log(std::exp(z[0]) + std::exp(z[1]) + std::exp(z[2])) - z[static_cast<size_t>(y)];
    double sum = 0;
    for (size_t j = 0; j < z.size(); ++j) sum += std::pow(z[j] - sample_.x[row][j], 2);
    return sum / static_cast<double>(z.size());
  }

  Head head_;
  samples::Sample sample_;
  Dataset dataset_;
  Examples examples_;
  Perceptron perceptron_;
};

// Of each layer: its corners, biases among them, and some weights in between.
void ExpectFiniteDifferences(const Case& given) {
  constexpr double kStep = 1e-7;
  const Posed posed(given);
  Vector gradient;
  Numbers x(posed.weights().begin(), posed.weights().end());
  const double value = posed.PlainValue(x);
  EXPECT_NEAR(posed.Value(gradient), value, 1e-6 * value);
  std::mt19937 random(1);
  Vector padding = gradient;
  for (const Layer& layer : posed.layers()) {
    Indices places;
    for (const Index input : {Index{0}, layer.inputs - 1, layer.inputs}) {
      for (const Index output : {Index{0}, layer.outputs - 1})
        places.push_back(layer.Place(input, output));
    }
    for (int k = 0; k < 8; ++k)
      places.push_back(layer.Place(random() % layer.inputs, random() % layer.outputs));
    for (const Index place : places) {
      const double kept = std::exchange(x[place], x[place] + kStep);
      const double ahead = posed.PlainValue(x);
      x[place] = kept - kStep;
      const double difference = (ahead - posed.PlainValue(x)) / (2 * kStep);
      x[place] = kept;
      EXPECT_NEAR(gradient[place], difference, 2e-6 + 1e-4 * std::abs(difference))
          << "variable " << place - layer.first << " of the layer with " << layer.inputs
          << " inputs";
    }
    for (Index k = 0; k < (layer.inputs + 1) * layer.outputs; ++k)
      padding[layer.Place(k / layer.outputs, k % layer.outputs)] = 0;
  }
  EXPECT_TRUE(padding.isZero(0));
}

TEST(NetworkGradient, EveryActivationUnderEveryLoss) {
  using enum Activation;
  for (const Head head : {Head::kClasses, Head::kNumber, Head::kInputs}) {
    for (const Activation activation : {kLinear, kRelu, kSigmoid, kTanh}) {
      SCOPED_TRACE(testing::Message() << static_cast<int>(head) << ' ' << Name(activation));
      ExpectFiniteDifferences({head, activation, {19, 5}});
    }
  }
}

TEST(NetworkGradient, LayersOfSeveralPanelsAndBatches) {
  ExpectFiniteDifferences({Head::kClasses,
                           Activation::kTanh,
                           {100, 145, 1, 33},
                           Layout::kFloatRows,
                           {.rows = 15, .columns = 131}});
  ExpectFiniteDifferences(
      {Head::kInputs, Activation::kRelu, {3}, Layout::kColumns, {.rows = 9, .columns = 300}});
  ExpectFiniteDifferences(
      {Head::kNumber, Activation::kSigmoid, {8}, Layout::kTable, {.rows = 400, .columns = 1}});
}

TEST(NetworkGradient, SparseRows) {
  for (const samples::Recipe& recipe : {samples::Recipe{.rows = 200, .columns = 30, .density = 0.2},
                                        {.rows = 40, .columns = 300, .density = 0.02}}) {
    for (const Head head : {Head::kClasses, Head::kInputs})
      ExpectFiniteDifferences({head, Activation::kRelu, {70, 4}, Layout::kSparse, recipe});
  }
}

TEST(Team, RunsEachPartOfEachStepOnceEvenWithTooFewThreads) {
  for (const int size : {1, 2, 7}) {
    std::vector<int> counts(size);
    Team::Gather(size, [&](Team& team) {
      for (int step = 1; step <= 2000; ++step) {
        team.Share(1e6, [&](int part, int /*parts*/) { ++counts[part]; });
        ASSERT_EQ(counts, std::vector(size, step));
      }
    });
  }
}

TEST(Team, FlushesSubnormalsAndEndsOnAnInterruption) {
  const InterruptScope::Condition always = [] { return true; };
  const InterruptScope scope(&always);
  volatile float tiny = 1e-30F;
  const auto lead = [&](Team& team) {
    team.Share(1e6, [&](int, int) { EXPECT_EQ(tiny * 1e-10F, 0); });
    team.Share(1e12, [](int, int) { ADD_FAILURE(); });
  };
  EXPECT_THROW(Team::Gather(2, lead), Interrupted);
  EXPECT_GT(tiny * 1e-10F, 0);
}

TEST(ForEachPart, FlushesSubnormalsOnlyWhileItsCallerDoes) {
  const auto expect_flushing = [](bool flushes) {
    ForEachPart(4, [&](int /*part*/) {
      volatile float tiny = 1e-30F;
      EXPECT_EQ(tiny * 1e-10F == 0, flushes);
    });
  };
  for (const int first_turn : {0, 1}) {
    // A new thread has a new arena.
    std::thread([&] {
      for (int turn = first_turn; turn < 4; ++turn) {
        std::optional<FlushSubnormals> flush;
        if (turn % 2 == 0) flush.emplace();
        expect_flushing(flush.has_value());
      }
    }).join();
  }
}

}  // namespace
}  // namespace nadir::network
