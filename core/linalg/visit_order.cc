#include "core/linalg/visit_order.h"

#include <absl/numeric/int128.h>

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

int32_t DrawBelow(uint64_t limit, uint64_t& state) {
  return static_cast<int32_t>(absl::Uint128High64(absl::uint128(NextBits(state)) * limit));
}

}  // namespace

Order OrderNamed(const std::optional<std::string>& name, Order otherwise) {
  if (!name) return otherwise;
  if (name == "cyclic") return Order::kCyclic;
  return name == "shuffled" ? Order::kShuffled : Order::kRandom;
}

VisitOrder::VisitOrder(Order order, int64_t count, uint64_t seed)
    : order_(order), state_(NextBits(seed)), visits_(count) {
  std::iota(visits_.begin(), visits_.end(), 0);
}

std::span<const int32_t> VisitOrder::NextPass() {
  uint64_t state = state_;
  if (order_ == Order::kShuffled) {
    for (size_t left = visits_.size(); left > 1; --left) {
      std::swap(visits_[left - 1], visits_[DrawBelow(left, state)]);
    }
  } else if (order_ == Order::kRandom) {
    for (int32_t& visit : visits_) visit = DrawBelow(visits_.size(), state);
  }
  state_ = state;
  return visits_;
}

}  // namespace nadir
