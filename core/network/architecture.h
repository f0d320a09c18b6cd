// The layers of a perceptron, and where their weights lie in the one vector of variables.
#pragma once

#include <absl/status/status.h>

#include <optional>
#include <string_view>

#include "core/forms/block_sum.h"

namespace nadir::network {

enum class Activation { kLinear, kRelu, kSigmoid, kTanh };

// "linear", "relu", "sigmoid" and "tanh".
std::string_view Name(Activation activation);
std::optional<Activation> ActivationNamed(std::string_view name);

inline constexpr Index kPanelWidth = 64;

inline Index Padded(Index count) { return (count + kBlockUnit - 1) / kBlockUnit * kBlockUnit; }

// The weights of up to kPanelWidth neighbouring outputs: a row for each input, and then the biases.
// Inputs and outputs are padded with weights that stay 0.
struct Panel {
  Index output;  // The first.
  Index width;   // Padded.
  Index first;   // Variable.
  Index biases;  // Variable.

  Index Row(Index input) const { return first + input * width; }
};

// activation(W' a + b).
struct Layer {
  Index inputs;
  Index outputs;
  Activation activation;
  Index first = 0;  // Variable.

  Index size() const { return (Padded(inputs) + 1) * Padded(outputs); }
  Index panels() const { return (outputs + kPanelWidth - 1) / kPanelWidth; }
  Panel PanelAt(Index position) const {
    const Index output = position * kPanelWidth;
    const Index width = std::min(kPanelWidth, Padded(outputs) - output);
    const Index start = first + output * (Padded(inputs) + 1);
    return {output, width, start, start + Padded(inputs) * width};
  }
  // The variable of a weight. The input `inputs` stands for the bias.
  Index Place(Index input, Index output) const {
    const Panel panel = PanelAt(output / kPanelWidth);
    return (input < inputs ? panel.Row(input) : panel.biases) + output % kPanelWidth;
  }
};

class Architecture {
 public:
  Architecture() = default;
  explicit Architecture(Index inputs) : width_(inputs) {}

  // Puts a layer on top.
  void Add(Index outputs, Activation activation);
  // Refuses one that is too large to train.
  absl::Status CheckSize() const;

  std::span<const Layer> layers() const { return layers_; }
  Index outputs() const { return width_; }
  // The variables, padding included.
  Index size() const { return size_; }

 private:
  std::vector<Layer> layers_;
  Index width_ = 0;
  Index size_ = 0;
};

}  // namespace nadir::network
