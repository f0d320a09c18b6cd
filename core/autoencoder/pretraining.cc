#include "core/autoencoder/pretraining.h"

#include "core/algorithms/toolbox.h"
#include "core/autoencoder/boltzmann.h"
#include "core/autoencoder/setup.h"
#include "core/driver/driver.h"
#include "core/network/training.h"
#include "core/types/online_state.h"
#include "core/types/status.h"

namespace nadir::autoencoder {
namespace {

using network::Activation;
using network::ColumnMoments;
using network::Examples;
using network::Layer;
using network::Perceptron;
using network::Scaling;

// In a checkpoint from before training: the layers that are done.
constexpr const char* kPretrained = "pretrained layers";

// What one machine learns from.
struct Lesson {
  Features features;
  Scaling scaling;
  Array means;  // Once scaled.
  // The layer below gives this many times the scaled rows.
  double size = 1;
};

Lesson FirstLesson(const Examples& examples, const Scaling& input) {
  Lesson lesson{examples.features, input, examples.moments.means};
  for (Index j = 0; j < lesson.means.size(); ++j)
    lesson.means[j] = (lesson.means[j] - input.centers[j]) * input.Multiplier(j);
  return lesson;
}

// Rectified units have no size of their own, so they get that of the machine's noise.
absl::StatusOr<Lesson> LessonAbove(size_t depth, const Examples& examples,
                                   const Perceptron& perceptron, const Dataset& dataset) {
  const Layer& below = perceptron.architecture.layers()[depth - 1];
  NADIR_ASSIGN_OR_RETURN(
      std::vector<float> outputs,
      LayerOutputs(perceptron, depth, {examples.features, examples.rows.training}, dataset));
  std::ranges::replace_if(
      outputs, [](float value) { return std::isnan(value); }, 0);
  const Tensor rows = Tensor::Of(std::move(outputs));
  Lesson lesson{.features = {dataset.rows,
                             below.outputs,
                             DenseMatrix{below.outputs, false, rows.values},
                             {rows.owner}},
                .scaling = Scaling::Identity(below.outputs)};
  const ColumnMoments moments = network::MeasureColumns(lesson.features, examples.training_weights);
  const double deviation = std::sqrt(moments.deviations.square().mean());
  if (below.activation == Activation::kRelu && deviation > 0) lesson.size = deviation;
  std::ranges::fill(lesson.scaling.scales, lesson.size);
  lesson.means = moments.means / lesson.size;
  return lesson;
}

// The bias at which a unit has this mean.
double BiasFor(Activation units, double mean) {
  constexpr double kSurest = 0.99;
  if (units == Activation::kTanh) return std::atanh(std::clamp(mean, -kSurest, kSurest));
  return units == Activation::kSigmoid ? 2 * BiasFor(Activation::kTanh, 2 * mean - 1) : mean;
}

// Small weights, and visible units that are right on average.
Tensor FirstVariables(const BoltzmannMachine& machine, const Lesson& lesson, uint64_t seed) {
  network::Architecture alone(machine.layer.inputs);
  alone.Add(machine.layer.outputs, Activation::kLinear);
  std::vector<float> x = FirstWeights(alone, lesson.scaling, seed);
  // The way down must not swell a signal either.
  const auto narrowing =
      static_cast<float>(machine.layer.inputs) / static_cast<float>(machine.layer.outputs);
  ScaleLayer(alone.layers()[0], std::sqrt(std::min(1.0F, narrowing) / 2), x);
  x.resize(machine.size());
  for (Index j = 0; j < lesson.means.size(); ++j)
    x[machine.VisibleBias(j)] = static_cast<float>(BiasFor(machine.visible, lesson.means[j]));
  return Tensor::Of(std::move(x));
}

MethodOptions MethodFor(const Examples& examples) {
  constexpr int64_t kSteps = 500;
  constexpr int64_t kUsualBatch = 128;
  const Spec& spec = examples.spec;
  const int64_t rows = std::ssize(examples.rows.training);
  const int64_t batch = std::min(spec.method.batch.value_or(kUsualBatch), rows);
  return {.epochs = spec.learning.pretrain_epochs.value_or(
              std::clamp<int64_t>(kSteps * batch / rows, 1, 50)),
          .batch = batch};
}

// Adam moves every weight by about this, and a unit feels all its weights.
double RateFor(const BoltzmannMachine& machine) {
  const bool has_sigmoids =
      machine.visible == Activation::kSigmoid || machine.layer.activation == Activation::kSigmoid;
  const auto links = static_cast<double>(std::max(machine.layer.inputs, machine.layer.outputs));
  return (has_sigmoids ? 0.3 : 0.1) / std::sqrt(links);
}

Tensor Learn(const BoltzmannMachine& machine, const Lesson& lesson, const Examples& examples,
             size_t position, const Monitor& monitor) {
  const uint64_t seed = examples.spec.solver.seed.value_or(0) + position + 1;
  const network::ScaledRows rows(lesson.features, lesson.scaling);
  const Array weights = AsVector(examples.training_weights);
  const ContrastiveDivergence form(machine, rows, weights / weights.sum(), seed);
  Start start{.point = PointOfFloats(FirstVariables(machine, lesson, seed)),
              .method = MethodFor(examples),
              .seed = seed};
  start.method.step = RateFor(machine);
  const std::unique_ptr<Algorithm> adam = MakeFromToolbox("adam", form, start);
  const Goal goal;
  adam->Begin({&goal, 1});
  const int64_t epochs = *start.method.epochs;
  int64_t done = 0;
  const auto report = [&] {
    monitor.Report({.stage = fmt::format("pretraining layer {}/{}, epoch {}/{}", position + 1,
                                         examples.spec.learning.hidden.size(),
                                         std::min(++done, epochs), epochs)});
  };
  report();
  Drive(
      *adam, [](const Point& /*last*/) { return Certificate{.objective = 0}; }, 0, epochs, monitor,
      [&](double /*error*/, std::optional<double> /*gap*/) { report(); }, Wanted::kLast);
  return *adam->point().parts.Find(kVariablesPart);
}

void Unroll(const BoltzmannMachine& machine, std::span<const float> x, double size, size_t position,
            Perceptron& perceptron) {
  const std::span<const Layer> layers = perceptron.architecture.layers();
  const Layer& up = layers[position];
  const Layer& down = layers[layers.size() - 1 - position];
  std::vector<float>& weights = perceptron.weights;
  const auto factor = static_cast<float>(size);
  for (Index i = 0; i < up.inputs; ++i) {
    for (Index o = 0; o < up.outputs; ++o) {
      const float weight = x[machine.layer.Place(i, o)];
      weights[up.Place(i, o)] = weight / factor;
      weights[down.Place(o, i)] = weight * factor;
    }
    // The first machine rebuilds the inputs, which may be centred otherwise than the targets.
    const Scaling& output = perceptron.output;
    const double shift =
        position > 0 ? 0 : (perceptron.input.centers[i] - output.centers[i]) * output.Multiplier(i);
    weights[down.Place(down.inputs, i)] =
        static_cast<float>(size * x[machine.VisibleBias(i)] + shift);
  }
  for (Index o = 0; o < up.outputs; ++o)
    weights[up.Place(up.inputs, o)] = x[machine.layer.Place(up.inputs, o)];
}

absl::Status PretrainLayer(size_t position, const Dataset& dataset, const Monitor& monitor,
                           network::Setup& setup) {
  auto& [examples, perceptron] = setup;
  const std::span<const Layer> layers = perceptron.architecture.layers();
  const Layer& layer = layers[position];
  const BoltzmannMachine machine{{layer.inputs, layer.outputs, layer.activation},
                                 layers[layers.size() - 1 - position].activation};
  NADIR_ASSIGN_OR_RETURN(const Lesson lesson,
                         position == 0 ? FirstLesson(examples, perceptron.input)
                                       : LessonAbove(position, examples, perceptron, dataset));
  const Tensor x = Learn(machine, lesson, examples, position, monitor);
  if (x.IsFinite()) {
    Unroll(machine, x.As<float>(), lesson.size, position, perceptron);
  } else {
    examples.notes.push_back(
        fmt::format("Pretraining diverged in layer {}, which starts at random.", position));
  }
  return absl::OkStatus();
}

size_t LayersDone(const Model* checkpoint, size_t depth) {
  if (checkpoint == nullptr) return 0;
  const std::span<const double> done = StoredArray(checkpoint->state, kPretrained, 1);
  if (done.empty()) return depth;
  return static_cast<size_t>(std::clamp(done[0], 0.0, static_cast<double>(depth)));
}

}  // namespace

absl::Status Pretrain(const Dataset& dataset, const Monitor& monitor, network::Setup& setup) {
  setup.examples.spec.learning.pretrain_epochs = MethodFor(setup.examples).epochs;
  try {
    const InterruptScope scope(monitor.should_stop());
    const size_t depth = EncoderDepth(setup.start.architecture);
    for (size_t k = LayersDone(monitor.resume(), depth); k < depth && !monitor.StopReason(); ++k) {
      NADIR_RETURN_IF_ERROR(PretrainLayer(k, dataset, monitor, setup));
      if (monitor.StopReason() || !monitor.WantsCheckpoint()) continue;
      CheckpointStart(setup.examples, setup.start, {{kPretrained, {static_cast<double>(k + 1)}}},
                      monitor);
    }
  } catch (const Interrupted&) {
    // Training meets the same stop, and returns the weights as they are.
  }
  return absl::OkStatus();
}

}  // namespace nadir::autoencoder
