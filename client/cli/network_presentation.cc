#include "client/cli/network_presentation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "client/cli/layout.h"
#include "client/cli/learning_pictures.h"
#include "core/network/arrays.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

const Tensor& LayerOf(const Model& model, size_t position) {
  return *model.MainFit().annex.Find(network::LayerArray(position));
}

ValidationCurve CurveOf(const Model& model) {
  const std::span<const std::string> measure = model.annex.Texts(network::kMeasureText);
  const Tensor* scores = model.annex.Find(network::kValidationCurve);
  if (scores == nullptr || measure.empty()) return {};
  ValidationCurve curve{.scores = scores, .measure = measure[0]};
  const double epoch = Quantity(model.MainFit(), network::kKeptEpoch);
  if (epoch >= 1 && epoch <= static_cast<double>(scores->size()))
    curve.best_epoch = std::lround(epoch);
  return curve;
}

std::string LayerSection(const Model& model) {
  const std::span<const std::string> activations = model.annex.Texts(network::kActivationsText);
  TextTable table(">>><>>");
  table.AddRow({"layer", "inputs", "outputs", "activation", "weights", "non-zero"});
  for (size_t k = 0; k < activations.size(); ++k) {
    const Tensor& layer = LayerOf(model, k);
    const auto weights = layer.As<float>().first(layer.size() - layer.shape[1]);
    const bool is_softmax = k + 1 == activations.size() && !model.encoding.labels.empty();
    table.AddRow({fmt::to_string(k), fmt::to_string(layer.shape[0] - 1),
                  fmt::to_string(layer.shape[1]), is_softmax ? "softmax" : activations[k],
                  fmt::to_string(weights.size()),
                  fmt::to_string(std::ranges::count_if(weights, [](float w) { return w != 0; }))});
  }
  return "Layers\n" + table.Render("  ");
}

std::string TrainingSection(const Model& model) {
  const Spec& spec = model.spec;
  const Fit& fit = model.MainFit();
  TextTable table("<<");
  std::string loss = spec.learning.loss == "cross-entropy" ? "cross-entropy" : "squared error";
  if (fit.lambda > 0) loss += fmt::format(", {} penalty", PenaltyName(spec));
  table.AddRow({"loss", loss});
  std::string epochs = fmt::to_string(fit.iterations);
  if (spec.method.epochs > fit.iterations) epochs += fmt::format(" of {}", *spec.method.epochs);
  if (spec.method.batch && spec.learning.learning_rate) {
    epochs += fmt::format(", in batches of {}, at a learning rate of {}{:.3g}", *spec.method.batch,
                          spec.method.step_rule == "constant" ? "" : "up to ",
                          *spec.learning.learning_rate);
  }
  table.AddRow({"epochs", epochs});
  if (const double rows = Quantity(fit, network::kValidationRows); rows > 0)
    table.AddRow({"held out", fmt::format("{:.0f} more rows, for validation", rows)});
  if (const ValidationCurve curve = CurveOf(model); curve.best_epoch) {
    table.AddRow({"kept", fmt::format("epoch {}, whose validation {} of {:.5g} was the best",
                                      *curve.best_epoch, curve.measure,
                                      (*curve.scores)[*curve.best_epoch - 1])});
  } else if (curve.scores != nullptr) {
    table.AddRow({"kept", "the weights at the start, which no epoch improved on"});
  }
  return "Training\n" + table.Render("  ");
}

}  // namespace

std::vector<std::string> PerceptronPresentation::Sections(const Model& model,
                                                          const ReportOptions& /*options*/) const {
  return {LayerSection(model), TrainingSection(model)};
}

std::vector<std::string_view> PerceptronPresentation::Pictures(const Model& /*model*/) const {
  return {"learning", "weights"};
}

absl::StatusOr<std::string> PerceptronPresentation::Draw(std::string_view kind, const Model& model,
                                                         const Arguments& arguments) const {
  if (kind == "learning") return DrawLearning(model, arguments, CurveOf(model));
  const Tensor& layer = LayerOf(model, 0);
  const Tensor weights{{layer.shape[0] - 1, layer.shape[1]},
                       layer.As<float>().first(layer.size() - layer.shape[1])};
  return DrawTiles(model, arguments, weights, FeatureAxis::kFirst, "Weights of the first layer",
                   "unit");
}

const Presentation& NetworkPresentation() {
  static const PerceptronPresentation kPresentation;
  return kPresentation;
}

}  // namespace nadir::cli
