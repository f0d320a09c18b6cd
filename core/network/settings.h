// The defaults of training, which depend on the data and the layers.
#pragma once

#include "core/network/examples.h"

namespace nadir::network {

// The one that runs: never "auto".
std::string AlgorithmOf(const Spec& spec);
bool IsStochastic(const Spec& spec);

// Of a spec with its settings.
double LambdaOf(const Spec& spec);

// Fills in those that examples.spec lacks: lambda, batch, epochs, patience, momentum and the
// learning rate. Refuses layers or batches that are too large.
absl::Status FillSettings(const Architecture& architecture, Examples& examples);

// The peak bytes of training, for layers of these widths from the features to the outputs.
double TrainingBytes(const Spec& spec, const Dataset& dataset, std::span<const double> widths,
                     int threads);

// Those of a pass through the model's layers that keeps `kept` numbers of each row.
double ForwardBytes(const Model& model, const Dataset& dataset, double kept);

}  // namespace nadir::network
