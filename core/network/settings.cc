#include "core/network/settings.h"

#include <bit>

#include "core/driver/driver.h"
#include "core/encoding/data_shape.h"
#include "core/network/passes.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::network {
namespace {

constexpr int64_t kUsualBatch = 128;

int64_t BatchFor(Index rows) {
  return std::clamp<int64_t>(std::bit_floor(static_cast<uint64_t>(rows / 32)), 16, kUsualBatch);
}

// Enough for some thousands of steps.
int64_t EpochsFor(Index rows, int64_t batch) {
  constexpr int64_t kSteps = 6000;
  return std::clamp<int64_t>(kSteps / ((rows - 1) / batch + 1), 20, 200);
}

// Adam moves every weight by about the rate, so wide layers need a lower one. A run of few steps
// needs longer ones.
double RateFor(const Spec& spec, const Architecture& architecture, Index rows) {
  const auto batch = static_cast<double>(*spec.method.batch);
  const double fullness = std::min(1.0, batch / kUsualBatch);
  if (AlgorithmOf(spec) == "adam") {
    Index widest = 0;
    for (const Layer& layer : architecture.layers()) widest = std::max(widest, layer.inputs);
    const double steps =
        static_cast<double>(*spec.method.epochs) * static_cast<double>(rows) / batch;
    const double haste = std::clamp(std::cbrt(4000 / steps), 1.0, 2.0);
    return haste * std::sqrt(fullness) *
           std::clamp(0.06 / std::sqrt(static_cast<double>(widest)), 1e-3, 1e-2);
  }
  // A squared error curves more than a cross-entropy, and a mean over many outputs less.
  const double momentum = spec.method.momentum.value_or(0);
  const double outputs = static_cast<double>(architecture.outputs());
  const double plain = ResponseOf(spec) == ResponseKind::kManyClasses
                           ? 0.1
                           : std::min(0.07 * std::sqrt(outputs), 0.6);
  return std::sqrt(fullness) * plain * std::sqrt(1 - momentum);
}

// The features, in the form that a network reads.
double RowBytes(const DataShape& shape) {
  return shape.copy_bytes + (shape.sparse ? 40 * shape.entries : 8 * shape.rows * shape.features);
}

}  // namespace

std::string AlgorithmOf(const Spec& spec) { return AlgorithmOr(spec, "adam"); }

bool IsStochastic(const Spec& spec) { return AlgorithmOf(spec) != "lbfgs"; }

double LambdaOf(const Spec& spec) { return spec.linear.lambda.empty() ? 0 : spec.linear.lambda[0]; }

absl::Status FillSettings(const Architecture& architecture, Examples& examples) {
  constexpr double kUsualLambda = 1e-4;
  constexpr int64_t kWholeSteps = 200;
  constexpr Index kMostBatchNumbers = Index{1} << 30;
  NADIR_RETURN_IF_ERROR(architecture.CheckSize());
  Spec& spec = examples.spec;
  MethodOptions& method = spec.method;
  if (spec.linear.penalty.value_or("none") != "none" && spec.linear.lambda.empty())
    spec.linear.lambda = {kUsualLambda};
  const Index rows = std::ssize(examples.rows.training);
  const bool stops_early = !method.epochs && !examples.rows.validation.empty();
  if (IsStochastic(spec)) {
    method.batch = std::min(method.batch.value_or(BatchFor(rows)), rows);
    if (!method.epochs) method.epochs = EpochsFor(rows, *method.batch);
    if (AlgorithmOf(spec) == "sgd" && !method.momentum) method.momentum = 0.9;
    if (!spec.learning.learning_rate)
      spec.learning.learning_rate = RateFor(spec, architecture, rows);
  } else if (!method.epochs && !spec.solver.max_iterations) {
    method.epochs = kWholeSteps;
  }
  if (stops_early && !spec.learning.patience)
    spec.learning.patience = std::max<int64_t>(10, method.epochs.value_or(kWholeSteps) / 4);

  Index numbers = 0;
  for (const Layer& layer : architecture.layers()) numbers += Padded(layer.outputs);
  if (method.batch.value_or(kRowsAtOnce) <= kMostBatchNumbers / numbers) return absl::OkStatus();
  return OptionError("batch",
                     fmt::format("these layers take at most {} rows at a time; lower it, or "
                                 "make them narrower",
                                 kMostBatchNumbers / numbers));
}

double TrainingBytes(const Spec& spec, const Dataset& dataset, std::span<const double> widths,
                     int threads) {
  const DataShape shape = ShapeOf(spec.data, dataset);
  double variables = 0;
  double row = shape.sparse ? 0 : shape.features;
  for (size_t k = 1; k < widths.size(); ++k) {
    variables += (widths[k - 1] + kBlockUnit) * (widths[k] + kBlockUnit);
    row += 2 * (widths[k] + 2 * kBlockUnit);
  }
  // Moments, snapshots, the gradient, the model and a checkpoint; or the pairs of L-BFGS.
  const double per_variable =
      IsStochastic(spec) ? 100 : 200 + 16 * static_cast<double>(spec.method.history.value_or(10));
  const double batch = std::min(shape.rows, static_cast<double>(spec.method.batch.value_or(0)));
  return RowBytes(shape) + per_variable * variables +
         4 * row * (batch + 2 * kUsualBatch) * threads + 200 * shape.rows + 500 * shape.features;
}

double ForwardBytes(const Model& model, const Dataset& dataset, double kept) {
  DataShape shape = ShapeOf(model.spec.data, dataset);
  if (!shape.sparse) shape.features = static_cast<double>(model.encoding.features);
  const Architecture architecture = ArchitectureOf(model);
  double row = shape.sparse ? 0 : shape.features;
  for (const Layer& layer : architecture.layers()) row += static_cast<double>(layer.outputs);
  return 2 * RowBytes(shape) + 4 * static_cast<double>(architecture.size()) +
         8 * row * kRowsAtOnce * Processors() + 32 * kept * shape.rows;
}

}  // namespace nadir::network
