#include "core/penalties/l1_ball.h"

namespace nadir {

// Each |v_j| loses weights_j times one threshold. That of the entries still in play is a lower
// bound on it, and so puts others out of play (Michelot).
Vector ProjectOnL1Ball(const Vector& v, const Vector& weights, double radius) {
  if (v.cwiseAbs().dot(weights) <= radius) return v;
  Indices kept = Consecutive(v.size());
  double threshold = 0;
  const auto is_out = [&](Index j) { return std::abs(v[j]) <= threshold * weights[j]; };
  do {
    double excess = -radius;
    double rate = 0;
    for (const Index j : kept) {
      excess += weights[j] * std::abs(v[j]);
      rate += weights[j] * weights[j];
    }
    threshold = excess / rate;
  } while (std::erase_if(kept, is_out) > 0 && !kept.empty());

  Vector x = Vector::Zero(v.size());
  for (const Index j : kept) x[j] = v[j] - std::copysign(threshold * weights[j], v[j]);
  // Far from the ball, the subtraction cancels digits.
  if (const double size = x.cwiseAbs().dot(weights); size > radius) x *= radius / size;
  return x;
}

}  // namespace nadir
