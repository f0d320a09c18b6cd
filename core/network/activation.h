// The activations, on a register of numbers. A NaN stays one.
#pragma once

#include "core/linalg/lane_math.h"
#include "core/network/architecture.h"

namespace nadir::network {

using Lanes = simd::Pack<float>;
inline constexpr Index kLanes = simd::kLanes<float>;

inline Lanes Load(const float* values) { return simd::Load<float>(values); }

// e^z, for z <= 0.
[[gnu::always_inline]] inline Lanes ExpOfNegative(Lanes z) {
  return simd::Exp2<float>(z * std::numbers::log2e_v<float>);
}

[[gnu::always_inline]] inline Lanes Sigmoid(Lanes z) {
  const Lanes small = ExpOfNegative(z < 0 ? z : -z);
  return (z < 0 ? small : 1 + 0 * z) / (1 + small);
}

[[gnu::always_inline]] inline Lanes Activated(Activation activation, Lanes z) {
  if (activation == Activation::kRelu) return z < 0 ? 0 : z;
  if (activation == Activation::kSigmoid) return Sigmoid(z);
  return activation == Activation::kTanh ? 2 * Sigmoid(2 * z) - 1 : z;
}

// `slope` times the derivative at the point where the activation gave `value`.
[[gnu::always_inline]] inline Lanes ThroughActivation(Activation activation, Lanes value,
                                                      Lanes slope) {
  if (activation == Activation::kRelu) return value > 0 ? slope : 0;
  if (activation == Activation::kSigmoid) return slope * value * (1 - value);
  return activation == Activation::kTanh ? slope * (1 - value * value) : slope;
}

// In place. `count` is padded.
[[gnu::always_inline]] inline void Activate(Activation activation, float* values, Index count) {
  for (Index j = 0; j < count; j += kLanes)
    simd::Store(Activated(activation, Load(values + j)), values + j);
}

}  // namespace nadir::network
