#include "core/prediction/confusion.h"

#include "core/encoding/columns.h"

namespace nadir {
namespace {

std::string ArrayName(std::string_view source) { return std::string(source) + "_confusion"; }

}  // namespace

double Confusion::Precision(int64_t label) const {
  double predicted = 0;
  for (int64_t k = 0; k < classes(); ++k) predicted += Count(k, label);
  return Count(label, label) / predicted;
}

double Confusion::Recall(int64_t label) const {
  double actual = 0;
  for (int64_t k = 0; k < classes(); ++k) actual += Count(label, k);
  return Count(label, label) / actual;
}

double AddConfusion(std::string_view source, int64_t classes, std::span<const int32_t> predicted,
                    std::span<const double> actual, std::span<const double> weights, Annex& annex) {
  const bool is_kept = classes <= kMostConfusedClasses;
  std::vector<double> counts(is_kept ? classes * classes : 0);
  double right = 0;
  double total = 0;
  for (size_t row = 0; row < weights.size(); ++row) {
    if (weights[row] <= 0 || predicted[row] < 0) continue;
    const auto label = static_cast<int64_t>(actual[row]);
    if (is_kept) counts[label * classes + predicted[row]] += weights[row];
    right += label == predicted[row] ? weights[row] : 0;
    total += weights[row];
  }
  if (is_kept) annex.arrays[ArrayName(source)] = Tensor::Of(std::move(counts), {classes, classes});
  return right / total;
}

double AddTrainingConfusion(const Spec& spec, const Dataset& dataset,
                            const Observations& observations, std::span<const int32_t> predicted,
                            Annex& annex) {
  const auto add = [&](std::span<const double> weights) {
    return AddConfusion("training", std::ssize(observations.labels), predicted,
                        observations.response, weights, annex);
  };
  if (spec.data.class_weight.empty()) return add(observations.weights);
  std::vector<double> weights = observations.weights;
  for (double& weight : weights) weight = weight > 0 ? 1 : 0;
  if (!spec.data.weights) return add(weights);
  Dataset scratch;
  const Column column = FindColumn(dataset, *spec.data.weights, scratch).value();
  return add(ReadNumbers(dataset, column, weights, NumberRole::kWeight).value());
}

std::vector<Confusion> Confusions(const Annex& annex, int64_t classes) {
  std::vector<Confusion> found;
  for (const std::string_view source : {"training", "test"}) {
    const Tensor* counts = annex.Find(ArrayName(source));
    if (counts != nullptr && classes > 1 && counts->HasShape({classes, classes}))
      found.push_back({source, *counts});
  }
  return found;
}

}  // namespace nadir
