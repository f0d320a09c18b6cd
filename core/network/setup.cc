#include "core/network/setup.h"

#include <fmt/format.h>

#include "core/network/arrays.h"
#include "core/network/response.h"
#include "core/network/settings.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::network {
namespace {

constexpr Index kManyRows = 4096;
constexpr Index kManyFeatures = 256;

absl::StatusOr<Scaling> InputScaling(const Examples& examples) {
  constexpr double kLargest = 1e12;
  const ColumnMoments& moments = examples.moments;
  if (!examples.spec.linear.no_standardize) return moments.KeepingZeros();
  Index largest = 0;
  if ((moments.means.abs() + moments.deviations).maxCoeff(&largest) > kLargest) {
    return OptionError("no_standardize",
                       fmt::format("column {} is too large for single precision; leave this out",
                                   Quoted(examples.encoding.FeatureName(largest))));
  }
  Scaling scaling = Scaling::Identity(examples.encoding.features);
  for (Index j = 0; j < moments.presence.size(); ++j) scaling.scales[j] = moments.presence[j] > 0;
  return scaling;
}

absl::StatusOr<Scaling> OutputScaling(const Examples& examples) {
  const Encoding& encoding = examples.encoding;
  if (!encoding.labels.empty()) return Scaling::Identity(std::ssize(encoding.labels));
  const ColumnMoments moments = MeasureColumns(examples.Response(), examples.training_weights);
  if (!moments.FirstNotFinite()) return moments.Standardizing();
  return Invalid("the response {} has numbers too large to square; divide it by a constant",
                 Quoted(encoding.response));
}

// The first function is nearly flat. A rough one would outlast training between the rows, as noise.
void Flatten(Perceptron& perceptron) {
  constexpr float kFirstFactor = 1.0F / 3;
  constexpr float kLastFactor = 1.0F / 6;
  const std::span<const Layer> layers = perceptron.architecture.layers();
  // A smaller first layer would leave other units linear.
  if (layers.front().activation == Activation::kRelu)
    ScaleLayer(layers.front(), kFirstFactor, perceptron.weights);
  ScaleLayer(layers.back(), kLastFactor, perceptron.weights);
}

// A network can learn few rows by heart, so they get a prior on the weights.
void PenalizeFewRows(Examples& examples) {
  constexpr double kMostLambda = 0.01;
  const auto rows = static_cast<double>(examples.rows.training.size());
  std::vector<double>& lambda = examples.spec.linear.lambda;
  if (rows < kManyRows && lambda.empty() && PenaltyName(examples.spec) == "l2")
    lambda = {std::min(1 / rows, kMostLambda)};
}

// The last biases gain the logarithms of the classes' shares, less their mean.
void StartAtClassShares(const Examples& examples, Perceptron& perceptron) {
  const Layer& last = perceptron.architecture.layers().back();
  Array totals = Array::Zero(last.outputs);
  for (const int32_t row : examples.rows.training)
    totals[static_cast<Index>(examples.observations.response[row])] +=
        examples.training_weights[row];
  const Array logarithms = (totals / totals.sum()).max(1e-6).log();
  const double mean = logarithms.mean();
  for (Index k = 0; k < last.outputs; ++k)
    perceptron.weights[last.Place(last.inputs, k)] += static_cast<float>(logarithms[k] - mean);
}

}  // namespace

absl::Status Inherit(const Model& earlier, Spec& spec) {
  if (earlier.spec.problem != spec.problem) {
    return Invalid("warm_start: that is a model of {}; give one of {}", earlier.spec.problem,
                   spec.problem);
  }
  const Architecture architecture = ArchitectureOf(earlier);
  std::vector<double> hidden;
  for (const Layer& layer : architecture.layers().subspan(1)) hidden.push_back(layer.inputs);
  const bool is_mirrored = ResponseOf(spec) == ResponseKind::kNone;
  if (is_mirrored) hidden.resize((hidden.size() + 1) / 2);
  const std::string activation(Name(architecture.layers()[0].activation));
  const std::string loss = earlier.encoding.labels.empty() ? "squared" : "cross-entropy";
  LearningOptions& learning = spec.learning;
  if ((!learning.hidden.empty() && learning.hidden != hidden) ||
      learning.activation.value_or(activation) != activation ||
      learning.loss.value_or(loss) != loss) {
    return Invalid(
        "warm_start: that model has --hidden {} --activation {}{}; give the same, or leave "
        "these options out",
        fmt::join(hidden, ","), activation, is_mirrored ? "" : " --loss " + loss);
  }
  if (spec.linear.no_standardize && !earlier.spec.linear.no_standardize)
    return Invalid("warm_start: that model was solved without --no-standardize; leave it out");
  spec.linear.no_standardize = earlier.spec.linear.no_standardize;
  learning.hidden = hidden;
  if (activation != "linear") learning.activation = activation;
  if (!is_mirrored) learning.loss = loss;
  // The same rows are then held out, and none that the model has seen.
  if (!learning.validation) learning.validation = earlier.spec.learning.validation;
  if (!spec.solver.seed) spec.solver.seed = earlier.spec.solver.seed;
  return CheckSpec(spec);
}

std::vector<double> HiddenWidths(const Spec& spec, double features) {
  if (!spec.learning.hidden.empty()) return spec.learning.hidden;
  if (features > 10'000) return {64};
  return features >= kManyFeatures ? std::vector<double>{256, 128} : std::vector<double>{64, 64};
}

absl::StatusOr<Setup> SetUp(Spec spec, const Dataset& dataset, const Model* earlier) {
  if (earlier != nullptr) NADIR_RETURN_IF_ERROR(Inherit(*earlier, spec));
  std::vector<std::string> notes;
  NADIR_RETURN_IF_ERROR(ChooseLoss(dataset, spec, notes));
  NADIR_ASSIGN_OR_RETURN(Examples examples, ReadExamples(spec, dataset, earlier));
  examples.notes.insert(examples.notes.begin(), notes.begin(), notes.end());

  const Index features = examples.encoding.features;
  LearningOptions& learning = examples.spec.learning;
  learning.hidden = HiddenWidths(spec, static_cast<double>(features));
  learning.activation = learning.activation.value_or("relu");
  Perceptron start{Architecture(features)};
  NADIR_ASSIGN_OR_RETURN(start.input, InputScaling(examples));
  NADIR_ASSIGN_OR_RETURN(start.output, OutputScaling(examples));
  for (const double width : learning.hidden)
    start.architecture.Add(static_cast<Index>(width), *ActivationNamed(*learning.activation));
  start.architecture.Add(std::ssize(start.output.scales), Activation::kLinear);
  PenalizeFewRows(examples);
  NADIR_RETURN_IF_ERROR(FillSettings(start.architecture, examples));
  return Setup{std::move(examples), std::move(start)};
}

void AddWeights(const Model* earlier, Setup& setup) {
  auto& [examples, start] = setup;
  // A model of a constant response has learned nothing to go on from.
  if (earlier != nullptr && earlier->annex.Find(kOutputScales)->As<double>()[0] > 0) {
    start = CarriedPerceptron(*earlier, examples.encoding, start.input);
    return;
  }
  start.weights =
      FirstWeights(start.architecture, start.input, examples.spec.solver.seed.value_or(0));
  // With much of both, a flat start only slows the first epochs.
  if (std::ssize(examples.rows.training) < kManyRows || examples.encoding.features < kManyFeatures)
    Flatten(start);
  if (!examples.encoding.labels.empty()) StartAtClassShares(examples, start);
}

}  // namespace nadir::network
