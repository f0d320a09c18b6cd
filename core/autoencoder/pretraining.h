// Hinton and Salakhutdinov's start for a deep autoencoder: a deep belief network, unrolled.
#pragma once

#include "core/driver/monitor.h"
#include "core/network/setup.h"

namespace nadir::autoencoder {

// Trains a restricted Boltzmann machine for each layer of the encoder, on what the layers below
// make of the training rows. Its weights go to that layer, and their transpose to the mirror image.
// If the monitor stops it, the layers above stay as they were. It saves a checkpoint between
// layers, and skips those that the monitor's own checkpoint has behind it.
absl::Status Pretrain(const Dataset& dataset, const Monitor& monitor, network::Setup& setup);

}  // namespace nadir::autoencoder
