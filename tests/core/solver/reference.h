// The objective of a linear model, written from its definition and sharing no code with the core.
#pragma once

#include "tests/core/solver/samples.h"

namespace nadir::samples {

// `spec` is a model's, so that Huber's delta is known.
double Objective(const Spec& spec, const Sample& sample, const Fit& fit);

// The most by which moving one coefficient or intercept, within the bounds, lowers the objective,
// relative to it. For a smooth loss and a convex penalty, it is 0 only at the optimum.
double BestSingleMove(const Spec& spec, const Sample& sample, const Fit& fit);

}  // namespace nadir::samples
