#include "core/splitting/pacing.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nadir {

bool Epochs::EndsWith(double length) {
  constexpr int64_t kShortest = 5;
  ++total_;
  if (++age_ == 1) first_length_ = length;
  const bool has_grown = length > std::exchange(last_length_, length);
  const bool is_due = length <= (has_grown ? 0.8 : 0.2) * first_length_ || 4 * age_ >= total_;
  // An odd count keeps an oscillation from cancelling out of the epoch's distances.
  if (!is_due || age_ < kShortest || age_ % 2 == 0) return false;
  age_ = 0;
  return true;
}

Penalties::Penalties(double natural, Index blocks, const MethodOptions& method,
                     const SolverState& saved)
    : natural_(natural),
      is_fixed_(method.fixed_rho),
      rho_(Array::Constant(blocks, method.rho.value_or(natural))) {
  const auto found = saved.find("rho");
  const bool goes_on = !method.rho && found != saved.end() && std::ssize(found->second) == blocks;
  Move(goes_on ? Array(AsVector(found->second)) : rho_);
}

void Penalties::Move(const Array& rho) {
  constexpr double kRange = 0x1p33;
  if (!is_fixed_ && rho.allFinite()) rho_ = rho.max(natural_ / kRange).min(natural_ * kRange);
}

void Penalties::Balance(const Array& primal, const Array& dual) {
  constexpr double kMostDoublings = 3;
  // A wider spread between blocks would let the rounding in one swamp another.
  constexpr double kSpread = 0x1p20;
  // Each block goes half of the way, in doublings. One that did not move at all has no wish.
  Array wishes = (dual / (rho_ * primal)).log2();
  wishes = wishes.isNaN().select(0, wishes);
  Array next = rho_;
  for (Index b = 0; b < next.size(); ++b) {
    next[b] *= std::exp2(std::clamp(std::round(wishes[b] / 2), -kMostDoublings, kMostDoublings));
  }
  // The block with the most extreme wish gives way, since it will ask for more whatever it gets.
  Index extreme = 0;
  wishes.abs().maxCoeff(&extreme);
  next[extreme] =
      std::min(std::max(next[extreme], next.maxCoeff() / kSpread), next.minCoeff() * kSpread);
  Move(next);
}

}  // namespace nadir
