// The objective and the duality gap of a precision matrix X, from X alone. Gaps are per variable.
#pragma once

#include "core/forms/point.h"
#include "core/graphical/component.h"
#include "core/graphical/inverse.h"

namespace nadir::graphical {

// With a loose gap that costs nothing.
Certificate Estimate(const Component& component, const Graph& x, double log_determinant);

// With the dual point that is a projected gradient step away from X's inverse. Its gap is of second
// order in X's error. Interruptible.
Certificate Certify(const Component& component, const Graph& x, Inverse inverse);

// Adds a component's certificate to that of a problem of `variables`, which starts at {0, 0}.
void Accumulate(const Component& component, const Certificate& own, Index variables,
                Certificate& whole);

// Of all variables. The objective is infinite unless X is positive definite.
Certificate Certify(const Problem& problem, double lambda, const Graph& x);

}  // namespace nadir::graphical
