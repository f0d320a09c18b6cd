// A restricted Boltzmann machine, as a finite sum whose gradient is Hinton's contrastive
// divergence.
//
// The activations name its units: sigmoid ones are 0 or 1, tanh ones -1 or 1, linear ones Gaussian
// with variance 1, and relu ones are the noisy rectified units of Nair and Hinton.
#pragma once

#include "core/forms/forms.h"
#include "core/network/architecture.h"
#include "core/network/scaled_rows.h"

namespace nadir::autoencoder {

// The variables are those of `layer`, which starts at 0 and leads from the visible units to the
// hidden ones, and then the visible units' biases.
struct BoltzmannMachine {
  network::Layer layer;
  network::Activation visible;

  Index VisibleBias(Index unit) const { return layer.size() + unit; }
  Index size() const { return layer.size() + network::Padded(layer.inputs); }
};

// With h a draw from the hidden units given the row v, v' the visible means given h, and m(.) the
// hidden means, a row's gradient in the weights is v' m(v')^T - v m(v)^T. Its value, which no
// method needs to descend, is the mean of (v' - v)^2.
class ContrastiveDivergence final : public Forms {
 public:
  // Keeps a view of `rows`, and its form keeps one of it. The rows' `weights` sum to 1.
  ContrastiveDivergence(const BoltzmannMachine& machine, const network::ScaledRows& rows,
                        Array weights, uint64_t seed)
      : machine_(machine), rows_(rows), weights_(std::move(weights)), seed_(seed) {}

  Index size() const override { return machine_.size(); }
  std::shared_ptr<BlockSum> Blocks() const override;

 private:
  class Gradient;
  class Sum;

  BoltzmannMachine machine_;
  const network::ScaledRows& rows_;
  Array weights_;
  uint64_t seed_;
};

}  // namespace nadir::autoencoder
