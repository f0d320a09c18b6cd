// The dual of a kernel SVM, in beta_i = alpha_i signs_i, on all rows or on some with the rest
// fixed:
//
//   maximise  signs.beta - beta'K beta / 2 - sum_i ridge_i beta_i^2 / 2
//   subject to  lower <= beta <= upper  and, with an intercept, sum(beta) = 0.
//
// The intercept is the multiplier of that sum. At the optimum, it is each free row's gradient.
#pragma once

#include "core/linalg/vector.h"

namespace nadir::kernel {

struct Box {
  // The highest gradient of a variable that can rise, and the lowest of one that can fall.
  struct Extremes {
    double top;
    double bottom;
    double violation() const { return top - bottom; }
    double middle() const { return (top + bottom) / 2; }
  };

  struct Standing {
    Extremes extremes;
    double intercept;  // Close to the best.
    double gap;        // These variables' share of the primal objective less the dual.
  };

  struct Separation {
    double intercept;
    double margin;  // The least signs_i score_i.
  };

  Vector beta;
  Vector gradient;
  Vector lower;
  Vector upper;
  Vector ridge;  // 1 / (2 C_i) for the squared hinge, else 0.
  bool has_intercept = true;
  bool may_scale = true;  // False if a fixed variable forbids it.

  Index size() const { return beta.size(); }
  bool CanRise(Index i) const { return beta[i] < upper[i]; }
  bool CanFall(Index i) const { return beta[i] > lower[i]; }
  bool IsFree(Index i) const { return CanRise(i) && CanFall(i); }
  // How far variable i can move in the direction of `sign`.
  double Room(Index i, double sign) const {
    return sign > 0 ? upper[i] - beta[i] : beta[i] - lower[i];
  }
  // Moves variable i, and lands exactly on a bound that it comes within rounding of.
  void Move(Index i, double change) {
    const double bound = change > 0 ? upper[i] : lower[i];
    const bool arrives = std::abs(change) >= (1 - 8 * kEpsilon) * Room(i, change);
    beta[i] = arrives ? bound : beta[i] + change;
  }

  Box Part(IndexSpan variables) const;
  // Without an intercept, they include 0.
  Extremes FindExtremes() const;
  Standing Assess() const;
  // The one of least primal objective.
  double BestIntercept() const;
  // With the intercept midway between the innermost rows of the two classes.
  Separation Separate() const;
  // The largest multiple of beta that is within the bounds.
  double MostScale() const;
};

}  // namespace nadir::kernel
