// The convex function of one variable that every penalty reduces to, exactly or from above.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/linalg/vector.h"

namespace nadir {

// g(x) = l1 |x| + l2 x^2 / 2 for lower <= x <= upper.
struct Term {
  double l1 = 0;
  double l2 = 0;
  double lower = -kInfinity;
  double upper = kInfinity;

  bool IsFlat() const { return l1 == 0 && l2 == 0; }
  // Whether g is differentiable at x.
  bool IsSmoothAt(double x) const { return lower < x && x < upper && (x != 0 || l1 == 0); }
  double Clamp(double x) const { return std::min(std::max(x, lower), upper); }

  double Value(double x) const { return l1 * std::abs(x) + l2 * x * x / 2; }

  // The x that minimises curvature x^2 / 2 - pull x + g(x), for curvature + l2 > 0.
  double Minimizer(double curvature, double pull) const {
    return Clamp(std::copysign(std::max(std::abs(pull) - l1, 0.0), pull) / (curvature + l2));
  }

  // g*(pull) = sup_x pull x - g(x), which may be infinite.
  double Conjugate(double pull) const {
    double x = Clamp(0);
    if (std::abs(pull) > l1) x = l2 > 0 ? Minimizer(0, pull) : (pull > 0 ? upper : lower);
    return std::isinf(x) ? kInfinity : pull * x - Value(x);
  }

  // The least element of gradient + dg(x): 0 exactly when x is optimal for that gradient.
  double Violation(double x, double gradient) const {
    const double slope = gradient + l2 * x;
    const double rightward = x < upper ? slope + (x >= 0 ? l1 : -l1) : kInfinity;
    const double leftward = x > lower ? slope + (x > 0 ? l1 : -l1) : -kInfinity;
    return std::min(rightward, 0.0) + std::max(leftward, 0.0);
  }

  // The end of the smooth piece that x is on, or enters, when it moves along `direction`.
  double PieceEnd(double x, double direction) const {
    if (direction > 0) return l1 > 0 && x < 0 ? std::min(upper, 0.0) : upper;
    return l1 > 0 && x > 0 ? std::max(lower, 0.0) : lower;
  }

  // `guess` kept on the smooth piece of x, or x itself where g is not smooth.
  double OnPieceOf(double x, double guess) const {
    return IsSmoothAt(x) ? std::clamp(guess, PieceEnd(x, -1), PieceEnd(x, 1)) : x;
  }
};

}  // namespace nadir
