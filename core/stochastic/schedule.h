// How long a step is, and how much an iterate counts in the mean. Both depend on the count of
// visits alone, so that rows may arrive in any number of batches.
#pragma once

#include <algorithm>
#include <cmath>

namespace nadir {

enum class StepRule { kDecay, kInverse, kConstant };

struct Schedule {
  StepRule rule;
  double first;      // The longest step.
  double batch;      // The visits in a step.
  double horizon;    // The steps after which a decay sets in.
  double convexity;  // mu, for kInverse.

  double At(double visits) const {
    if (rule == StepRule::kConstant) return first;
    const double k = visits / batch + 1;
    if (rule == StepRule::kInverse) return std::min(first, 1 / (k * convexity));
    // k^(-3/4) is safe without knowing mu, and with averaging loses little against 1 / k.
    const double root = std::sqrt(1 + (k - 1) / horizon);
    return first / (root * std::sqrt(root));
  }
};

enum class Averaging { kNone, kUniform, kWeighted };

// The weight of all iterates up to this visit. kWeighted counts the k-th as k^3.
inline double TotalWeight(Averaging averaging, double visits) {
  if (averaging == Averaging::kNone) return 0;
  return averaging == Averaging::kUniform ? visits : (visits * visits) * (visits * visits);
}

}  // namespace nadir
