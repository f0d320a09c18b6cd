// Choosing lambda from the noise in an image.
#pragma once

#include "core/imaging/restoration.h"

namespace nadir::imaging {

// The standard deviation of white noise in f. 0 for an image that shows none.
double EstimateNoise(const Restoration& problem);

// Both may throw Interrupted, and keep their best guess so far in `lambda`. The problem's spread
// and `noise` are above 0.

// The lambda at which the root mean square of H u - f is `noise`, or as near to it as can be.
void MatchResidual(const Restoration& problem, double noise, double& lambda);
// The lambda of denoising at which Stein's unbiased estimate of the error in u is least.
void MinimizeRisk(const Restoration& problem, double noise, uint64_t seed, double& lambda);

}  // namespace nadir::imaging
