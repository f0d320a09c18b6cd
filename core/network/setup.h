// From a request for `network` to the examples and the perceptron that training starts from.
#pragma once

#include "core/network/examples.h"

namespace nadir::network {

struct Setup {
  Examples examples;  // With all settings.
  Perceptron start;
};

// The spec's widths, else those that suit so many features.
std::vector<double> HiddenWidths(const Spec& spec, double features);

// Gives the spec the layers, the loss and the held-out rows of a model to go on from, or refuses.
absl::Status Inherit(const Model& earlier, Spec& spec);

// `earlier` may be null. Otherwise it gives the layers and the loss, and the spec may only agree.
absl::StatusOr<Setup> SetUp(Spec spec, const Dataset& dataset, const Model* earlier);

// The weights, which SetUp leaves out: those of `earlier`, or new ones.
void AddWeights(const Model* earlier, Setup& setup);

}  // namespace nadir::network
