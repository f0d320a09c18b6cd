// The three products of a layer on a dense batch. `x` is the whole vector of variables. The team
// shares each product, and the bits do not depend on its size.
#pragma once

#include "core/linalg/buffer.h"
#include "core/linalg/parallel.h"
#include "core/network/architecture.h"

namespace nadir::network {

// Rows of floats, padded, that start as zeros.
class Batch {
 public:
  Batch() = default;
  // An odd number of cache lines a row spreads a column over the whole cache.
  Batch(Index rows, Index width) : step_(Padded(width) | kBlockUnit), values_(rows * step_) {
    std::fill_n(values_.data(), rows * step_, 0);
  }

  Index step() const { return step_; }
  float* Row(Index row) { return values_.data() + row * step_; }
  const float* Row(Index row) const { return values_.data() + row * step_; }

 private:
  Index step_ = 0;
  Buffer<float> values_;
};

// out = activation(in W + b), for the first `rows` rows.
void Forward(const Layer& layer, const float* x, const Batch& in, Index rows, Batch& out,
             Team& team);

// Below, `slopes` holds the derivatives in the layer's sums, and 0 in its padding.

// in_slopes = slopes W', times the derivative of the activation `below` where it gave `in`.
void Backward(const Layer& layer, const float* x, const Batch& slopes, Index rows, Activation below,
              const Batch& in, Batch& in_slopes, Team& team);

// Gives `update` the gradient in' slopes of the weights, and that of the biases.
void Differentiate(const Layer& layer, const Batch& in, const Batch& slopes, Index rows,
                   const BlockUpdate& update, Team& team);

// The same for the biases of one panel alone.
void DifferentiateBiases(const Panel& panel, const Batch& slopes, Index rows,
                         const BlockUpdate& update);

}  // namespace nadir::network
