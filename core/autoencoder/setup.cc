#include "core/autoencoder/setup.h"

#include <bit>

#include "core/network/settings.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::autoencoder {
namespace {

using network::Activation;
using network::Architecture;
using network::ColumnMoments;
using network::Examples;
using network::Perceptron;
using network::Scaling;

Architecture Mirrored(const LearningOptions& learning, Index features) {
  const std::vector<double> widths = MirroredWidths(learning.hidden, static_cast<double>(features));
  Architecture architecture(features);
  for (size_t k = 1; k <= widths.size(); ++k) {
    const bool is_linear = k == learning.hidden.size() || k == widths.size();
    architecture.Add(
        static_cast<Index>(widths[k - 1]),
        is_linear ? Activation::kLinear : *network::ActivationNamed(*learning.activation));
  }
  return architecture;
}

// One scale for all columns leaves the error in the data's own units.
Scaling OutputScaling(const Examples& examples) {
  const Array& deviations = examples.moments.deviations;
  Scaling scaling = examples.moments.Standardizing();
  if (!examples.spec.svm.standardize)
    std::ranges::fill(scaling.scales,
                      deviations.matrix().stableNorm() / std::sqrt(deviations.size()));
  return scaling;
}

// The output's, except that constant columns are not read and that sparse rows stay sparse.
Scaling InputScaling(const ColumnMoments& moments, Scaling scaling) {
  const bool is_sparse = moments.presence.mean() < 0.1;
  const Scaling keeping_zeros = moments.KeepingZeros();
  for (size_t j = 0; j < scaling.scales.size(); ++j) {
    if (keeping_zeros.scales[j] == 0) scaling.scales[j] = 0;
    if (is_sparse) scaling.centers[j] = keeping_zeros.centers[j];
  }
  return scaling;
}

// With a small last layer, the first reconstruction is the mean row. Otherwise the first epochs go
// into silencing the noise of random weights.
std::vector<float> QuietWeights(const Perceptron& perceptron, uint64_t seed) {
  constexpr float kQuiet = 0.01F;
  std::vector<float> weights = FirstWeights(perceptron.architecture, perceptron.input, seed);
  ScaleLayer(perceptron.architecture.layers().back(), kQuiet, weights);
  return weights;
}

void AddRemarks(Examples& examples) {
  const Index features = examples.encoding.features;
  if (examples.spec.learning.hidden.back() >= static_cast<double>(features)) {
    examples.notes.push_back(
        fmt::format("The code is no shorter than the {}, so it can copy them. The last width of "
                    "--hidden is the "
                    "code's.",
                    Counted(features, "feature")));
  }
  const Array& deviations = examples.moments.deviations;
  Index widest = 0;
  const double share = std::pow(deviations.maxCoeff(&widest) / deviations.matrix().stableNorm(), 2);
  if (examples.spec.svm.standardize || !(share > 0.5 + 1.0 / features)) return;
  examples.notes.push_back(fmt::format(
      "Column {} has {:.0f}% of the variance, and so outweighs the others. If the columns have "
      "different units, give --standardize.",
      Quoted(examples.encoding.FeatureName(widest)), 100 * share));
}

// The network's settings, but for fewer steps where each is costly.
absl::Status FillSettings(const Architecture& architecture, Examples& examples) {
  constexpr Index kManyWeights = 1'000'000;
  constexpr int64_t kSteps = 3000;
  constexpr int64_t kLeastEpochs = 5;
  Spec& spec = examples.spec;
  const bool has_epochs = spec.method.epochs.has_value();
  NADIR_RETURN_IF_ERROR(network::FillSettings(architecture, examples));
  if (has_epochs || !network::IsStochastic(spec) || architecture.size() < kManyWeights)
    return absl::OkStatus();
  const int64_t epochs = kSteps * *spec.method.batch / std::ssize(examples.rows.training);
  spec.method.epochs = std::min(*spec.method.epochs, std::max(epochs, kLeastEpochs));
  return absl::OkStatus();
}

}  // namespace

std::vector<double> EncoderWidths(const Spec& spec, double features) {
  constexpr double kCode = 30;
  if (!spec.learning.hidden.empty()) return spec.learning.hidden;
  if (features > 10'000) return {128, kCode};
  if (features >= 500) return {1000, 500, 250, kCode};
  const double first = std::clamp(std::bit_ceil(static_cast<unsigned>(2 * features)), 64U, 512U);
  return {first, first / 2, std::min(std::ceil(features / 4), kCode)};
}

std::vector<double> MirroredWidths(const std::vector<double>& encoder, double features) {
  std::vector<double> widths = encoder;
  widths.insert(widths.end(), encoder.rbegin() + 1, encoder.rend());
  widths.push_back(features);
  return widths;
}

absl::StatusOr<network::Setup> SetUp(Spec spec, const Dataset& dataset, const Model* earlier) {
  if (earlier != nullptr) {
    NADIR_RETURN_IF_ERROR(network::Inherit(*earlier, spec));
    if (spec.svm.standardize && !earlier->spec.svm.standardize)
      return Invalid("warm_start: that model was solved without --standardize; leave it out");
    spec.svm.standardize = earlier->spec.svm.standardize;
  }
  NADIR_ASSIGN_OR_RETURN(Examples examples, network::ReadExamples(spec, dataset, earlier));
  const Index features = examples.encoding.features;
  if (earlier != nullptr && features != earlier->encoding.features) {
    return Invalid(
        "warm_start: that model rebuilds {}, and new levels or indices make {} of this data; solve "
        "without it",
        Counted(earlier->encoding.features, "feature"), features);
  }
  LearningOptions& learning = examples.spec.learning;
  learning.hidden = EncoderWidths(spec, static_cast<double>(features));
  if (learning.hidden.size() == 1 && learning.activation) {
    return OptionError("activation",
                       "the code is linear, and there is no other hidden layer; give --hidden two "
                       "widths or more");
  }
  if (learning.hidden.size() > 1) learning.activation = learning.activation.value_or("relu");
  Perceptron start{.architecture = Mirrored(learning, features), .output = OutputScaling(examples)};
  start.input = InputScaling(examples.moments, start.output);
  NADIR_RETURN_IF_ERROR(autoencoder::FillSettings(start.architecture, examples));
  AddRemarks(examples);

  // A model of constant rows has learned nothing to go on from.
  if (earlier != nullptr && AsVector(network::PerceptronOf(*earlier).output.scales).any()) {
    start = CarriedPerceptron(*earlier, examples.encoding, start.input);
  } else {
    start.weights = QuietWeights(start, spec.solver.seed.value_or(0));
  }
  return network::Setup{std::move(examples), std::move(start)};
}

}  // namespace nadir::autoencoder
