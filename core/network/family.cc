#include "core/network/family.h"

#include "core/encoding/data_shape.h"
#include "core/network/response.h"
#include "core/network/settings.h"
#include "core/network/setup.h"
#include "core/network/training.h"
#include "core/prediction/confusion.h"
#include "core/prediction/learned_rows.h"
#include "core/prediction/linear_predictions.h"
#include "core/tuning/measures.h"
#include "core/tuning/outcomes.h"
#include "core/types/status.h"

namespace nadir {
namespace network {
namespace {

// The last layer is a linear model of the one before, and is scored as one.
Spec AsLinear(Spec spec, const Encoding& encoding) {
  const size_t classes = encoding.labels.size();
  spec.problem = classes == 0 ? "least-squares" : (classes == 2 ? "logistic" : "multinomial");
  return spec;
}

// That model's scores, a column each, from the outputs in C order.
std::vector<double> LinearScoresOf(std::span<const float> outputs, const Scaling& scaling) {
  const Index width = std::ssize(scaling.scales);
  const Index rows = std::ssize(outputs) / width;
  std::vector<double> scores(width == 2 ? rows : outputs.size());
  for (Index i = 0; i < rows; ++i) {
    const float* row = &outputs[i * width];
    if (width == 2) scores[i] = static_cast<double>(row[1]) - row[0];
    for (Index k = 0; width != 2 && k < width; ++k)
      scores[k * rows + i] = scaling.centers[k] + scaling.scales[k] * row[k];
  }
  return scores;
}

void AddScores(const Dataset& dataset, Observations observations, std::span<const double> scores,
               Trained& trained) {
  Model& model = trained.model;
  const Spec linear = AsLinear(model.spec, model.encoding);
  const std::vector<double> weights = observations.weights;
  for (const bool is_held_out : {true, false}) {
    const std::vector<int32_t>& rows =
        is_held_out ? trained.rows.validation : trained.rows.training;
    if (rows.empty()) continue;
    std::ranges::fill(observations.weights, 0);
    for (const int32_t row : rows) observations.weights[row] = weights[row];
    const std::vector<Score> usual =
        UsualScores(linear, is_held_out ? "validation" : "training", scores, observations.response,
                    observations.weights);
    model.scores.insert(model.scores.begin(), usual.begin(), usual.end());
  }
  if (observations.labels.empty()) return;
  AddTrainingConfusion(model.spec, dataset, observations, FavouredClasses(scores, dataset.rows),
                       model.annex);
}

class Network final : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override {
    return SetUp(spec, dataset, warm_start).status();
  }

  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override {
    NADIR_ASSIGN_OR_RETURN(Setup setup, SetUp(spec, dataset, monitor.earlier()));
    AddWeights(monitor.earlier(), setup);
    const Index width = setup.start.architecture.outputs();
    std::vector<float> outputs(dataset.rows * width);
    const auto keep = [&](int32_t row, const float* sums) {
      std::copy_n(sums, width, &outputs[row * width]);
    };
    NADIR_ASSIGN_OR_RETURN(Trained trained, Train(setup.examples, setup.start, monitor, keep));
    AddScores(dataset, setup.examples.observations, LinearScoresOf(outputs, setup.start.output),
              trained);
    return std::move(trained.model);
  }

  absl::Status Check(const Model& model) const override {
    NADIR_RETURN_IF_ERROR(CheckPerceptron(model));
    const Index classes = std::ssize(model.encoding.labels);
    return Require(model.spec.learning.loss == (classes > 0 ? "cross-entropy" : "squared") &&
                       ArchitectureOf(model).outputs() == std::max<Index>(1, classes),
                   "the last layer does not suit the response");
  }

  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override {
    return VerifyTraining(model, dataset);
  }

  absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                      const PredictOptions& options) const override {
    if (options.threshold && model.encoding.labels.size() != 2)
      return Invalid("--threshold: needs a model of two classes; leave it out");
    Predictions result;
    NADIR_ASSIGN_OR_RETURN(const NewRows rows, ReadNewRows(model, dataset, result.notes));
    const Perceptron perceptron = PerceptronOf(model);
    const size_t depth = perceptron.architecture.layers().size() - (options.transform ? 1 : 0);
    NADIR_ASSIGN_OR_RETURN(const std::vector<float> outputs,
                           LayerOutputs(perceptron, depth, rows, dataset));
    if (options.transform) {
      result.table = FeatureTable(outputs, dataset.rows, "h");
      return result;
    }
    Model linear;
    linear.spec = AsLinear(model.spec, model.encoding);
    linear.encoding = model.encoding;
    NADIR_RETURN_IF_ERROR(AddLinearPredictions(
        linear, dataset, LinearScoresOf(outputs, perceptron.output), options, result));
    return result;
  }

  std::vector<ExportedArray> Export(const Model& model) const override {
    return ExportPerceptron(model);
  }

  double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const override {
    const DataShape shape = ShapeOf(spec.data, dataset);
    Spec chosen = spec;
    std::vector<std::string> notes;
    const bool has_classes =
        ChooseLoss(dataset, chosen, notes).ok() && chosen.learning.loss != "squared";
    const double outputs =
        has_classes ? DistinctValues(dataset.Find(spec.data.target.value_or(dataset.response))) : 1;
    std::vector<double> widths = HiddenWidths(spec, shape.features);
    widths.insert(widths.begin(), shape.features);
    widths.push_back(outputs);
    return TrainingBytes(spec, dataset, widths, threads) + 32 * outputs * shape.rows;
  }

  double PredictionBytes(const Model& model, const Dataset& dataset,
                         const PredictOptions& options) const override {
    const Layer last = ArchitectureOf(model).layers().back();
    return ForwardBytes(model, dataset,
                        static_cast<double>(options.transform ? last.inputs : last.outputs));
  }
};

}  // namespace
}  // namespace network

const FamilySolver& NetworkSolver() {
  static const network::Network kSolver;
  return kSolver;
}

}  // namespace nadir
