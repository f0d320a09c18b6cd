#pragma once

#include "core/linalg/vector.h"

namespace nadir {

// The point nearest to v with sum_j weights_j |x_j| <= radius, for positive weights.
Vector ProjectOnL1Ball(const Vector& v, const Vector& weights, double radius);

}  // namespace nadir
