#include "core/autoencoder/family.h"

#include "core/autoencoder/pretraining.h"
#include "core/autoencoder/setup.h"
#include "core/encoding/data_shape.h"
#include "core/network/settings.h"
#include "core/network/training.h"
#include "core/prediction/learned_rows.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace autoencoder {
namespace {

using network::Layer;
using network::Perceptron;
using network::Scaling;
using network::Setup;
using network::Trained;

void AddScores(const Setup& setup, Trained& trained) {
  const Spec& spec = setup.examples.spec;
  const std::string measure = spec.svm.standardize ? "weighted-mse" : "mse";
  std::vector<Score>& scores =
      trained.model.scores = {{"training", measure, trained.training_loss}};
  const double variance = setup.examples.moments.deviations.square().mean();
  if (variance > 0 && !spec.svm.standardize)
    scores.push_back({"training", "r2", 1 - trained.training_loss / variance});
  if (trained.validation_loss) scores.push_back({"validation", measure, *trained.validation_loss});
}

// `outputs` are the last layer's, and become numbers in the data's units.
absl::StatusOr<Predictions> Rebuild(const Model& model, const Scaling& scaling, const NewRows& rows,
                                    const Dataset& dataset, std::vector<float> outputs,
                                    bool score) {
  const Index width = model.encoding.features;
  const network::ScaledRows given(rows.features, Scaling::Identity(width));
  std::vector<float> originals(outputs.size(), NAN);
  for (const int32_t row : rows.kept) {
    float* original = &originals[row * width];
    float* rebuilt = &outputs[row * width];
    given.Read(row, original);
    for (Index j = 0; j < width; ++j)
      rebuilt[j] = static_cast<float>(scaling.centers[j] + scaling.scales[j] * rebuilt[j]);
    using Floats = Eigen::Map<const Eigen::ArrayXf>;
    if (Floats(original, width).allFinite() && Floats(rebuilt, width).allFinite()) continue;
    return Invalid("{}: the numbers are too large for single precision; check their units",
                   dataset.Place(row));
  }
  return Reconstructions(model, originals, outputs, dataset.rows, score);
}

class Autoencoder final : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override {
    NADIR_RETURN_IF_ERROR(CheckStart(spec, warm_start));
    return SetUp(spec, dataset, warm_start).status();
  }

  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override {
    NADIR_RETURN_IF_ERROR(CheckStart(spec, monitor.hooks().warm_start));
    NADIR_ASSIGN_OR_RETURN(Setup setup, SetUp(spec, dataset, monitor.earlier()));
    if (spec.learning.pretrain == "rbm") NADIR_RETURN_IF_ERROR(Pretrain(dataset, monitor, setup));
    NADIR_ASSIGN_OR_RETURN(Trained trained, Train(setup.examples, setup.start, monitor));
    AddScores(setup, trained);
    return std::move(trained.model);
  }

  absl::Status Check(const Model& model) const override {
    NADIR_RETURN_IF_ERROR(network::CheckPerceptron(model));
    const network::Architecture architecture = network::ArchitectureOf(model);
    const std::vector<double>& encoder = model.spec.learning.hidden;
    return Require(!encoder.empty() &&
                       std::ranges::equal(
                           MirroredWidths(encoder, static_cast<double>(model.encoding.features)),
                           architecture.layers(), {}, {}, &Layer::outputs),
                   "the decoder does not mirror the encoder");
  }

  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override {
    return network::VerifyTraining(model, dataset);
  }

  absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                      const PredictOptions& options) const override {
    if (options.transform && options.score)
      return Invalid("--score: is for reconstructions, and not for codes; leave it out");
    std::vector<std::string> notes;
    NADIR_ASSIGN_OR_RETURN(const NewRows rows, ReadNewRows(model, dataset, notes));
    const Perceptron perceptron = network::PerceptronOf(model);
    const size_t depth = (options.transform ? 1 : 2) * EncoderDepth(perceptron.architecture);
    NADIR_ASSIGN_OR_RETURN(std::vector<float> outputs,
                           LayerOutputs(perceptron, depth, rows, dataset));
    if (options.transform)
      return Predictions{.table = FeatureTable(outputs, dataset.rows, "z"), .notes = notes};
    NADIR_ASSIGN_OR_RETURN(Predictions result, Rebuild(model, perceptron.output, rows, dataset,
                                                       std::move(outputs), options.score));
    result.notes = std::move(notes);
    return result;
  }

  std::vector<ExportedArray> Export(const Model& model) const override {
    return network::ExportPerceptron(model);
  }

  double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const override {
    const DataShape shape = ShapeOf(spec.data, dataset);
    const std::vector<double> encoder = EncoderWidths(spec, shape.features);
    std::vector<double> widths = MirroredWidths(encoder, shape.features);
    widths.insert(widths.begin(), shape.features);
    // Pretraining holds one layer's outputs for all the rows.
    const double lesson = spec.learning.pretrain == "rbm" ? std::ranges::max(encoder) : 0;
    return network::TrainingBytes(spec, dataset, widths, threads) + 4 * lesson * shape.rows;
  }

  double PredictionBytes(const Model& model, const Dataset& dataset,
                         const PredictOptions& options) const override {
    const double width = options.transform ? model.spec.learning.hidden.back()
                                           : static_cast<double>(model.encoding.features);
    return network::ForwardBytes(model, dataset, width);
  }

 private:
  static absl::Status CheckStart(const Spec& spec, const Model* warm_start) {
    if (warm_start == nullptr || spec.learning.pretrain != "rbm") return absl::OkStatus();
    return OptionError("pretrain", "would replace the weights of --warm-start; give only one");
  }
};

}  // namespace
}  // namespace autoencoder

const FamilySolver& AutoencoderSolver() {
  static const autoencoder::Autoencoder kSolver;
  return kSolver;
}

}  // namespace nadir
