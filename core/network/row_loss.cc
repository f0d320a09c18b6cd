#include "core/network/row_loss.h"

#include "core/network/activation.h"

namespace nadir::network {
namespace {

// `values` in the first `count` lanes, and 0 in the others.
Lanes First(Index count, Lanes values) {
  if (count >= kLanes) return values;
  simd::Pack<int32_t> lanes;
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = lane;
  return lanes < static_cast<int32_t>(count) ? values : 0;
}

}  // namespace

double ClassLoss(const float* sums, Index count, Index label, float share, float* slopes) {
  float largest = sums[0];
  for (Index j = 1; j < count; ++j) largest = sums[j] > largest ? sums[j] : largest;
  Lanes totals{};
  for (Index j = 0; j < count; j += kLanes) {
    const Lanes powers = First(count - j, ExpOfNegative(Load(sums + j) - largest));
    simd::Store(powers, slopes + j);
    totals += powers;
  }
  const float total = simd::Sum<float>(totals);
  for (Index j = 0; j < count; j += kLanes)
    simd::Store(Load(slopes + j) * (share / total), slopes + j);
  slopes[label] -= share;
  return std::log(total) + (largest - sums[label]);
}

double SquaredLoss(Activation activation, const float* sums, Index count, float share,
                   float* slopes) {
  const float factor = 2 * share / static_cast<float>(count);
  Lanes squares{};
  for (Index j = 0; j < count; j += kLanes) {
    const Lanes values = Activated(activation, Load(sums + j));
    const Lanes residuals = First(count - j, values - Load(slopes + j));
    squares += residuals * residuals;
    simd::Store(ThroughActivation(activation, values, factor * residuals), slopes + j);
  }
  return simd::Sum<float>(squares) / static_cast<double>(count);
}

// With e = exp(-|z|), the loss is max(z, 0) - t z + log(1 + e). The logarithms are taken of
// products, each of which is short enough not to overflow.
double BinaryLoss(const float* sums, Index count, float share, float* slopes) {
  constexpr Index kStretch = 16 * kLanes;
  const float factor = share / static_cast<float>(count);
  double loss = 0;
  for (Index first = 0; first < count; first += kStretch) {
    Lanes linear{};
    Lanes products = linear + 1;
    for (Index j = first; j < std::min(first + kStretch, count); j += kLanes) {
      const Lanes z = Load(sums + j);
      const Lanes targets = Load(slopes + j);
      linear += First(count - j, (z < 0 ? 0 : z) - targets * z);
      products *= 1 + First(count - j, ExpOfNegative(z < 0 ? z : -z));
      simd::Store(First(count - j, factor * (Sigmoid(z) - targets)), slopes + j);
    }
    double product = 1;
    for (int lane = 0; lane < kLanes; ++lane) product *= products[lane];
    loss += simd::Sum<float>(linear) + std::log(product);
  }
  return loss / static_cast<double>(count);
}

}  // namespace nadir::network
