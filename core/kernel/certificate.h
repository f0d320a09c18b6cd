// The duality gap of a kernel SVM. The model's coefficients are its dual point too.
#pragma once

#include "core/kernel/estimate.h"

namespace nadir::kernel {

// From the scores as they are. Whatever doubt is left in them widens the gap.
Certificate Judge(const Task& task, const Estimate& estimate, Placement placement, double lambda);

// The same as if the scores were exact, which proves nothing.
Certificate Guess(const Task& task, const Estimate& estimate, Placement placement, double lambda);

// Two equal rows of different classes, as a beta of 1 and -1. Nothing else keeps an RBF kernel
// from a hard margin.
std::optional<Vector> FindContradiction(const Task& task);

}  // namespace nadir::kernel
