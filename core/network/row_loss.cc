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

double SquaredLoss(const float* sums, Index count, float share, float* slopes) {
  const float factor = 2 * share / static_cast<float>(count);
  Lanes squares{};
  for (Index j = 0; j < count; j += kLanes) {
    const Lanes residuals = First(count - j, Load(sums + j) - Load(slopes + j));
    squares += residuals * residuals;
    simd::Store(factor * residuals, slopes + j);
  }
  return simd::Sum<float>(squares) / static_cast<double>(count);
}

}  // namespace nadir::network
