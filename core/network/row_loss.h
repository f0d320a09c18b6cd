// The loss of one row, from the `count` sums of the last layer. Each function also writes `share`
// times the derivatives in those sums, with 0 in the padding.
#pragma once

#include "core/network/architecture.h"

namespace nadir::network {

// The cross-entropy of the softmax.
double ClassLoss(const float* sums, Index count, Index label, float share, float* slopes);

// The mean of (sum - target)^2. `slopes` holds the targets at first.
double SquaredLoss(const float* sums, Index count, float share, float* slopes);

}  // namespace nadir::network
