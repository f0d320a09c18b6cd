// Choosing lambda from the noise in an image.
#pragma once

#include "core/imaging/restoration.h"

namespace nadir::imaging {

struct Noise {
  double strength = 0;  // Its standard deviation. 0 for an image that shows none.
  bool is_smoothed =
      false;  // The strength is then that of white noise with its middle frequencies.
};

Noise EstimateNoise(const Restoration& problem);

// By a rule that is about right for a photograph. The problem's spread is above 0.
double UsualLambda(const Restoration& problem, const Noise& noise);

// Both may throw Interrupted, and keep their best guess so far in `lambda`. The problem's spread
// and `noise` are above 0.

// The lambda at which the root mean square of H u - f is `noise`, or as near to it as can be.
void MatchResidual(const Restoration& problem, double noise, double& lambda);
// The lambda of denoising at which Stein's unbiased estimate of the error in u is least.
void MinimizeRisk(const Restoration& problem, double noise, uint64_t seed, double& lambda);

}  // namespace nadir::imaging
