// One pass over the coordinates of an open model. Each returns where they end, and is
// interruptible.
#pragma once

#include "core/forms/coordinates.h"
#include "core/linalg/visit_order.h"

namespace nadir {

// A visit minimises the model in one coordinate. Several threads visit without locks.
Vector SweepSingly(CoordinateModel& model, Order order, uint64_t seed, int threads);

// A visit minimises the model in a block of `size` neighbouring variables.
Vector SweepBlocks(CoordinateModel& model, Order order, uint64_t seed, Index size);

}  // namespace nadir
