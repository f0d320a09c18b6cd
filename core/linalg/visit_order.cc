#include "core/linalg/visit_order.h"

#include <absl/numeric/int128.h>

#include <limits>
#include <numeric>
#include <utility>

namespace nadir {
namespace {

// SplitMix64.
uint64_t NextBits(uint64_t& state) {
  uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

struct Draw {
  int32_t index;      // Uniform below the limit.
  uint32_t fraction;  // Uniform, and independent of the index.
};

Draw DrawBelow(uint64_t limit, uint64_t& state) {
  const absl::uint128 product = absl::uint128(NextBits(state)) * limit;
  return {static_cast<int32_t>(absl::Uint128High64(product)),
          static_cast<uint32_t>(absl::Uint128Low64(product) >> 32)};
}

}  // namespace

Order OrderNamed(const std::optional<std::string>& name, Order otherwise) {
  if (!name) return otherwise;
  if (name == "cyclic") return Order::kCyclic;
  return name == "shuffled" ? Order::kShuffled : Order::kRandom;
}

VisitOrder::VisitOrder(Order order, int64_t count, uint64_t seed, std::span<const double> weights)
    : order_(order), state_(NextBits(seed)), visits_(count) {
  std::iota(visits_.begin(), visits_.end(), 0);
  if (order == Order::kRandom) BuildAliases(weights);
}

void VisitOrder::BuildAliases(std::span<const double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!(total > 0)) return;
  // In whole numbers, so that no compiler's rounding changes a draw.
  constexpr int64_t kFull = int64_t{1} << 32;
  std::vector<int64_t> shares;
  std::vector<int32_t> light;
  std::vector<int32_t> heavy;
  for (const int32_t index : visits_) {
    const double share = weights[index] / total * static_cast<double>(weights.size());
    shares.push_back(static_cast<int64_t>(share * kFull));
    (shares.back() < kFull ? light : heavy).push_back(index);
    aliases_.push_back({std::numeric_limits<uint32_t>::max(), index});
  }
  while (!light.empty() && !heavy.empty()) {
    const int32_t index = light.back();
    const int32_t other = heavy.back();
    light.pop_back();
    aliases_[index] = {static_cast<uint32_t>(shares[index]), other};
    shares[other] -= kFull - shares[index];
    if (shares[other] < kFull) {
      heavy.pop_back();
      light.push_back(other);
    }
  }
}

std::span<const int32_t> VisitOrder::NextPass() {
  uint64_t state = state_;
  if (order_ == Order::kShuffled) {
    for (size_t left = visits_.size(); left > 1; --left) {
      std::swap(visits_[left - 1], visits_[DrawBelow(left, state).index]);
    }
  } else if (order_ == Order::kRandom) {
    for (int32_t& visit : visits_) {
      const auto [index, fraction] = DrawBelow(visits_.size(), state);
      visit = aliases_.empty() || fraction < aliases_[index].keep ? index : aliases_[index].other;
    }
  }
  state_ = state;
  return visits_;
}

}  // namespace nadir
