#include "core/network/architecture.h"

#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::network {
namespace {

constexpr std::string_view kActivationNames[] = {"linear", "relu", "sigmoid", "tanh"};
constexpr Index kMostVariables = Index{1} << 28;

}  // namespace

std::string_view Name(Activation activation) {
  return kActivationNames[static_cast<int>(activation)];
}

std::optional<Activation> ActivationNamed(std::string_view name) {
  const auto* found = std::ranges::find(kActivationNames, name);
  if (found == std::end(kActivationNames)) return std::nullopt;
  return static_cast<Activation>(found - kActivationNames);
}

void Architecture::Add(Index outputs, Activation activation) {
  // The sum stops short of overflow, and far beyond what CheckSize accepts.
  size_ = std::min(size_ + layers_.emplace_back(Layer{width_, outputs, activation, size_}).size(),
                   Index{1} << 60);
  width_ = outputs;
}

absl::Status Architecture::CheckSize() const {
  if (size_ <= kMostVariables) return absl::OkStatus();
  return OptionError(
      "hidden", fmt::format("on {} features these layers have about {:.3g} weights, and the limit "
                            "is {}; make them narrower",
                            layers_.front().inputs, static_cast<double>(size_), kMostVariables));
}

}  // namespace nadir::network
