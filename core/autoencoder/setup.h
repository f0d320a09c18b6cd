// From a request for `autoencoder` to the examples and the perceptron that training starts from.
#pragma once

#include "core/network/setup.h"

namespace nadir::autoencoder {

// The spec's widths up to the code, else those that suit so many features.
std::vector<double> EncoderWidths(const Spec& spec, double features);

// Those of all the layers' outputs: the encoder's, their mirror image, and the features.
std::vector<double> MirroredWidths(const std::vector<double>& encoder, double features);

// The layers up to the code.
inline size_t EncoderDepth(const network::Architecture& architecture) {
  return architecture.layers().size() / 2;
}

// `earlier` may be null. Otherwise it gives the layers and the units, and the spec may only agree.
absl::StatusOr<network::Setup> SetUp(Spec spec, const Dataset& dataset, const Model* earlier);

}  // namespace nadir::autoencoder
