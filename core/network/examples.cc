#include "core/network/examples.h"

#include "core/network/passes.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::network {
namespace {

absl::Status HoldOut(Examples& examples) {
  constexpr double kUsualShare = 0.1;
  constexpr Index kLeastRows = 100;
  const Observations& observations = examples.observations;
  const Index rows = (AsVector(observations.weights).array() > 0).count();
  std::optional<double>& share = examples.spec.learning.validation;
  const bool is_given = share.has_value();
  if (!is_given) share = rows >= kLeastRows || examples.spec.learning.patience ? kUsualShare : 0;
  examples.rows = SplitRows(
      observations.weights,
      observations.labels.empty() ? std::span<const double>() : std::span(observations.response),
      *share, examples.spec.solver.seed.value_or(0));
  if (*share > 0 && examples.rows.validation.empty()) {
    if (is_given || examples.spec.learning.patience) {
      return OptionError("validation", fmt::format("{} of {} holds out none; raise it, or give 0",
                                                   *share, Counted(rows, "row")));
    }
    share = 0;
  }
  examples.training_weights = observations.weights;
  for (const int32_t row : examples.rows.validation) examples.training_weights[row] = 0;
  return absl::OkStatus();
}

absl::StatusOr<Examples> Read(const Spec& spec, const Dataset& dataset, const Encoding* known,
                              MatrixCheck check) {
  Examples examples{.spec = spec};
  NADIR_ASSIGN_OR_RETURN(examples.observations, Observe(spec, dataset, check, known));
  NADIR_RETURN_IF_ERROR(HoldOut(examples));
  NADIR_ASSIGN_OR_RETURN(EncodedData encoded,
                         Encode(spec, dataset, examples.observations, examples.training_weights,
                                /*drop_first_levels=*/false, check));
  examples.encoding = std::move(encoded.encoding);
  examples.notes = examples.observations.notes;
  examples.notes.insert(examples.notes.end(), encoded.notes.begin(), encoded.notes.end());
  if (const auto* genotypes = std::get_if<GenotypeMatrix>(&encoded.features.matrix)) {
    if (known != nullptr) examples.encoding.marker_means = known->marker_means;
    examples.features =
        ByRows(*genotypes, examples.training_weights, examples.encoding.marker_means);
  } else {
    examples.features = ByRows(std::move(encoded.features));
  }
  examples.moments = MeasureColumns(examples.features, examples.training_weights);
  return examples;
}

}  // namespace

Features Examples::Response() const {
  return {features.rows, 1, DenseMatrix{1, false, std::span<const double>(observations.response)}};
}

absl::StatusOr<Examples> ReadExamples(const Spec& spec, const Dataset& dataset,
                                      const Model* earlier) {
  const Encoding* known = earlier != nullptr ? &earlier->encoding : nullptr;
  absl::StatusOr<Examples> examples = Read(spec, dataset, known, MatrixCheck::kAssumeFinite);
  if (!examples.ok() || !examples->moments.FirstNotFinite()) return examples;
  examples = Read(spec, dataset, known, MatrixCheck::kScan);
  if (!examples.ok() || !examples->moments.FirstNotFinite()) return examples;
  return Invalid("column {} has numbers too large to square; divide it by a constant",
                 Quoted(examples->encoding.FeatureName(*examples->moments.FirstNotFinite())));
}

absl::StatusOr<std::vector<float>> LayerOutputs(const Perceptron& perceptron, size_t depth,
                                                const NewRows& rows, const Dataset& dataset) {
  const std::span<const Layer> layers = perceptron.architecture.layers().first(depth);
  const Index width = layers.back().outputs;
  std::vector<float> outputs(dataset.rows * width, NAN);
  ForEachBatch(layers, ScaledRows(rows.features, perceptron.input), rows.kept,
               perceptron.weights.data(), [&](Passes& passes, Index first, Index count) {
                 for (Index i = 0; i < count; ++i)
                   std::copy_n(passes.outputs().Row(i), width,
                               &outputs[rows.kept[first + i] * width]);
               });
  for (const int32_t row : rows.kept) {
    if (Eigen::Map<const Eigen::ArrayXf>(&outputs[row * width], width).allFinite()) continue;
    return Invalid("{}: the numbers are too large to predict from; check their units",
                   dataset.Place(row));
  }
  return outputs;
}

}  // namespace nadir::network
