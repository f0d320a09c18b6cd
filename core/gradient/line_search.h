// The one search along a direction of a smooth function.
#pragma once

#include <optional>

#include "core/forms/smooth.h"

namespace nadir {

// A site with its value and gradient.
struct Iterate {
  Site site;
  double value = 0;
  Vector gradient;

  static Iterate At(const SmoothForm& form, Site site, double lambda);
};

// How far rounding may move this value of the form.
double Noise(const SmoothForm& form, double value);

// The share of the first slope that may be left at the end of a search.
inline constexpr double kAnySlope = kInfinity;  // Backtracking.
inline constexpr double kWolfeSlope = 0.9;
inline constexpr double kExactSlope = 1e-6;

// Moves `iterate` to a point of sufficient decrease (Armijo) with at most that slope (Wolfe),
// trying `length` first. Returns the length taken, or nothing if there is no way down.
// Interruptible, and then nothing has moved.
std::optional<double> SearchLine(const SmoothForm& form, double lambda, const Vector& direction,
                                 double length, double slope_left, Iterate& iterate);

}  // namespace nadir
