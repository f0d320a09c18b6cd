// A multilayer perceptron, and its place in a model.
#pragma once

#include "core/api/export.h"
#include "core/network/architecture.h"
#include "core/network/scaling.h"

namespace nadir::network {

struct Perceptron {
  Architecture architecture;
  Scaling input;
  Scaling output;              // Of the targets; the identity for classes.
  std::vector<float> weights;  // By Layer::Place.
};

// Random ones that keep the size of a signal from layer to layer. The biases are 0, but for those
// that take away the mean of sigmoids.
std::vector<float> FirstWeights(const Architecture& architecture, const Scaling& input,
                                uint64_t seed);

// Multiplies its weights and biases.
void ScaleLayer(const Layer& layer, float factor, std::span<float> weights);

// All but the weights go to the model's annex, and those to a fit's.
void StoreShape(const Perceptron& perceptron, Annex& annex);
Annex LayerArrays(const Architecture& architecture, std::span<const float> weights);

// All that the functions below and the report rely on. The caller checks the number of outputs.
absl::Status CheckPerceptron(const Model& model);
Architecture ArchitectureOf(const Model& model);
Perceptron PerceptronOf(const Model& model);

// The model's perceptron on the features of `encoding`, which include its own. A feature that is
// new, or was constant, starts with weights of 0 and its scale from `fresh`.
Perceptron CarriedPerceptron(const Model& model, const Encoding& encoding, const Scaling& fresh);

// "weights_K" (inputs x outputs) and "bias_K", on the data's own units, and the learning curves.
std::vector<ExportedArray> ExportPerceptron(const Model& model);

}  // namespace nadir::network
