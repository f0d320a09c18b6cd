#include "core/network/perceptron.h"

#include <random>

#include "core/api/family.h"
#include "core/encoding/known.h"
#include "core/network/arrays.h"
#include "core/prediction/check_coefficients.h"
#include "core/types/status.h"

namespace nadir::network {
namespace {

// The variance of a weight, times the number of inputs.
double Gain(Activation activation) {
  if (activation == Activation::kSigmoid) return 4;
  return activation == Activation::kRelu ? 2 : 1;
}

// A sigmoid is (1 + tanh(z / 2)) / 2, so the layer above reads 2 h - 1 in place of h.
void UndoSigmoids(const Layer& layer, std::span<float> weights) {
  ScaleLayer(layer, 2, weights);
  for (Index i = 0; i < layer.inputs; ++i) {
    for (Index o = 0; o < layer.outputs; ++o)
      weights[layer.Place(layer.inputs, o)] -= weights[layer.Place(i, o)] / 2;
  }
}

// Calls visit(position in the layer's stored array, variable, count) for stretches of weights.
template <class Visit>
void ForEachStretch(const Layer& layer, Visit visit) {
  for (Index input = 0; input <= layer.inputs; ++input) {
    for (Index output = 0; output < layer.outputs; output += kPanelWidth) {
      visit(input * layer.outputs + output, layer.Place(input, output),
            std::min(kPanelWidth, layer.outputs - output));
    }
  }
}

Scaling StoredScaling(const Annex& annex, const char* centers, const char* scales) {
  const auto read = [&](const char* name) {
    const std::span<const double> values = annex.Find(name)->As<double>();
    return std::vector(values.begin(), values.end());
  };
  return {read(centers), read(scales)};
}

bool HasScaling(const Annex& annex, const char* centers, const char* scales, Index size) {
  const auto has = [&](const char* name) {
    const Tensor* array = annex.Find(name);
    return array != nullptr && std::ssize(array->As<double>()) == size && array->IsFinite();
  };
  return has(centers) && has(scales);
}

// The layer's weights and biases between inputs and outputs in their own units.
void ExportLayer(size_t position, const Tensor& stored, const Scaling& input, const Scaling& output,
                 std::vector<ExportedArray>& arrays) {
  const Index inputs = stored.shape[0] - 1;
  const Index outputs = stored.shape[1];
  const auto weights = [=](int64_t i, std::span<double> row) {
    for (Index o = 0; o < outputs; ++o)
      row[o] = stored[i * outputs + o] * input.Multiplier(i) * output.scales[o];
  };
  std::vector<double> biases = output.centers;
  std::vector<double> row(outputs);
  for (Index o = 0; o < outputs; ++o) biases[o] += stored[inputs * outputs + o] * output.scales[o];
  for (Index i = 0; i < inputs; ++i) {
    if (input.centers[i] == 0) continue;
    weights(i, row);
    for (Index o = 0; o < outputs; ++o) biases[o] -= input.centers[i] * row[o];
  }
  arrays.push_back({.name = fmt::format("weights_{}", position),
                    .shape = {inputs, outputs},
                    .fill_row = weights});
  arrays.push_back(ExportTensor(fmt::format("bias_{}", position), Tensor::Of(std::move(biases))));
}

}  // namespace

std::vector<float> FirstWeights(const Architecture& architecture, const Scaling& input,
                                uint64_t seed) {
  std::vector<float> weights(architecture.size());
  std::mt19937 random(static_cast<uint32_t>(seed ^ (seed >> 32)));
  const auto is_used = [](double scale) { return scale > 0; };
  Activation below = Activation::kLinear;
  for (const Layer& layer : architecture.layers()) {
    const bool is_first = layer.first == 0;
    const Index used = is_first ? std::ranges::count_if(input.scales, is_used) : layer.inputs;
    const double reach = std::sqrt(3 * Gain(layer.activation) / static_cast<double>(used));
    for (Index i = 0; i < layer.inputs; ++i) {
      if (is_first && !is_used(input.scales[i])) continue;
      for (Index o = 0; o < layer.outputs; ++o)
        weights[layer.Place(i, o)] = static_cast<float>(reach * (random() * 0x1p-31 - 1));
    }
    if (std::exchange(below, layer.activation) == Activation::kSigmoid)
      UndoSigmoids(layer, weights);
  }
  return weights;
}

void ScaleLayer(const Layer& layer, float factor, std::span<float> weights) {
  for (float& weight : weights.subspan(layer.first, layer.size())) weight *= factor;
}

void StoreShape(const Perceptron& perceptron, Annex& annex) {
  std::vector<std::string>& activations = annex.texts[kActivationsText] = {};
  for (const Layer& layer : perceptron.architecture.layers())
    activations.emplace_back(Name(layer.activation));
  annex.arrays[kInputCenters] = Tensor::Of(perceptron.input.centers);
  annex.arrays[kInputScales] = Tensor::Of(perceptron.input.scales);
  annex.arrays[kOutputCenters] = Tensor::Of(perceptron.output.centers);
  annex.arrays[kOutputScales] = Tensor::Of(perceptron.output.scales);
}

Annex LayerArrays(const Architecture& architecture, std::span<const float> weights) {
  Annex annex;
  for (const Layer& layer : architecture.layers()) {
    std::vector<float> stored((layer.inputs + 1) * layer.outputs);
    ForEachStretch(layer, [&](Index position, Index variable, Index count) {
      std::copy_n(&weights[variable], count, &stored[position]);
    });
    const std::string name = LayerArray(annex.arrays.size());
    annex.arrays[name] = Tensor::Of(std::move(stored), {layer.inputs + 1, layer.outputs});
  }
  return annex;
}

absl::Status CheckPerceptron(const Model& model) {
  NADIR_RETURN_IF_ERROR(CheckEncoding(model));
  NADIR_RETURN_IF_ERROR(CheckCoefficients(model, 0));
  const std::span<const std::string> activations = model.annex.Texts(kActivationsText);
  NADIR_RETURN_IF_ERROR(
      Require(model.path.size() == 1 && activations.size() >= 2, "it holds no network"));
  Index width = model.encoding.features;
  for (size_t k = 0; k < activations.size(); ++k) {
    const Tensor* layer = model.path[0].annex.Find(LayerArray(k));
    NADIR_RETURN_IF_ERROR(Require(ActivationNamed(activations[k]) && layer != nullptr &&
                                      layer->HasShape({width + 1, -1}) &&
                                      !layer->As<float>().empty() && layer->IsFinite(),
                                  "a layer does not fit the one before"));
    width = layer->shape[1];
  }
  NADIR_RETURN_IF_ERROR(
      Require(activations.back() == Name(Activation::kLinear), "the last layer is not linear"));
  for (const char* name : {kTrainingCurve, kValidationCurve}) {
    const Tensor* curve = model.annex.Find(name);
    NADIR_RETURN_IF_ERROR(
        Require(curve == nullptr || curve->HasShape({-1}), "a learning curve is no list"));
  }
  return Require(HasScaling(model.annex, kInputCenters, kInputScales, model.encoding.features) &&
                     HasScaling(model.annex, kOutputCenters, kOutputScales, width),
                 "the scales do not match the layers");
}

Architecture ArchitectureOf(const Model& model) {
  Architecture architecture(model.encoding.features);
  for (const std::string& activation : model.annex.Texts(kActivationsText)) {
    const Tensor& stored = *model.path[0].annex.Find(LayerArray(architecture.layers().size()));
    architecture.Add(stored.shape[1], *ActivationNamed(activation));
  }
  return architecture;
}

Perceptron PerceptronOf(const Model& model) {
  Perceptron perceptron{ArchitectureOf(model),
                        StoredScaling(model.annex, kInputCenters, kInputScales),
                        StoredScaling(model.annex, kOutputCenters, kOutputScales)};
  perceptron.weights.resize(perceptron.architecture.size());
  size_t k = 0;
  for (const Layer& layer : perceptron.architecture.layers()) {
    const std::span<const float> stored = model.path[0].annex.Find(LayerArray(k++))->As<float>();
    ForEachStretch(layer, [&](Index position, Index variable, Index count) {
      std::copy_n(&stored[position], count, &perceptron.weights[variable]);
    });
  }
  return perceptron;
}

Perceptron CarriedPerceptron(const Model& model, const Encoding& encoding, const Scaling& fresh) {
  const Perceptron old = PerceptronOf(model);
  Perceptron carried{Architecture(encoding.features), fresh, old.output};
  for (const Layer& layer : old.architecture.layers())
    carried.architecture.Add(layer.outputs, layer.activation);
  const Layer& from = old.architecture.layers()[0];
  const Layer& to = carried.architecture.layers()[0];
  carried.weights.resize(to.size());
  carried.weights.insert(carried.weights.end(), old.weights.begin() + from.size(),
                         old.weights.end());
  const auto copy_row = [&](Index old_input, Index input) {
    for (Index o = 0; o < to.outputs; ++o)
      carried.weights[to.Place(input, o)] = old.weights[from.Place(old_input, o)];
  };
  copy_row(from.inputs, to.inputs);
  const std::vector<int64_t> places = FeaturePlaces(model.encoding, encoding);
  for (Index i = 0; i < from.inputs; ++i) {
    if (places[i] < 0 || old.input.scales[i] <= 0) continue;
    copy_row(i, places[i]);
    carried.input.centers[places[i]] = old.input.centers[i];
    carried.input.scales[places[i]] = old.input.scales[i];
  }
  return carried;
}

std::vector<ExportedArray> ExportPerceptron(const Model& model) {
  const Architecture architecture = ArchitectureOf(model);
  const std::span<const Layer> layers = architecture.layers();
  std::vector<ExportedArray> arrays;
  for (size_t k = 0; k < layers.size(); ++k) {
    ExportLayer(k, *model.path[0].annex.Find(LayerArray(k)),
                k == 0 ? StoredScaling(model.annex, kInputCenters, kInputScales)
                       : Scaling::Identity(layers[k].inputs),
                k + 1 == layers.size() ? StoredScaling(model.annex, kOutputCenters, kOutputScales)
                                       : Scaling::Identity(layers[k].outputs),
                arrays);
  }
  for (const char* name : {kTrainingCurve, kValidationCurve}) {
    if (const Tensor* array = model.annex.Find(name)) arrays.push_back(ExportTensor(name, *array));
  }
  return arrays;
}

}  // namespace nadir::network
