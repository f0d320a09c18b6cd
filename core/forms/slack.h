// The penalty's share of a duality gap, variable by variable.
#pragma once

#include "core/penalties/term.h"

namespace nadir {

// A variable with its entry of Z'u, for a dual point u. One that is 0 and within its L1 weight adds
// nothing to any of the functions below, and may be left out.
struct Slack {
  Term term;
  double value;
  double gradient;
};

// The largest t <= 1 that brings t Z'u within the L1 weights, wherever no bound takes the strain.
inline double ScaleIntoBox(std::span<const Slack> slacks) {
  double scale = 1;
  for (const auto& [term, value, gradient] : slacks) {
    const bool held = value == (gradient < 0 ? term.upper : term.lower);
    if (!held && term.l1 > 0 && scale * std::abs(gradient) > term.l1) {
      scale = term.l1 / std::abs(gradient) * (1 - 2 * kEpsilon);
    }
  }
  return scale;
}

// sum g(x) + g*(-t Z'u) + t x'Z'u, each of whose terms is at least 0.
inline double FenchelGap(std::span<const Slack> slacks, double scale) {
  double gap = 0;
  for (const auto& [term, value, gradient] : slacks) {
    gap += term.Value(value) + term.Conjugate(-scale * gradient) + scale * gradient * value;
  }
  return gap;
}

// The duality gap of a squared loss of this value, whose own share is (1 - t)^2 of it. For another
// smooth loss it is an estimate.
inline double SquaredLossGap(std::span<const Slack> slacks, double loss) {
  const double scale = ScaleIntoBox(slacks);
  const double gap = FenchelGap(slacks, scale) + (1 - scale) * (1 - scale) * loss;
  return scale < 1 ? std::min(gap, FenchelGap(slacks, 1)) : gap;
}

inline double LargestViolation(std::span<const Slack> slacks) {
  double largest = 0;
  for (const auto& [term, value, gradient] : slacks) {
    largest = std::max(largest, std::abs(term.Violation(value, gradient)));
  }
  return largest;
}

}  // namespace nadir
