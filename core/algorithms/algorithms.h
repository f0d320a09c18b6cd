// The specialised algorithms for a Composite. All keep a view of their form.
#pragma once

#include <memory>

#include "core/algorithms/algorithm.h"
#include "core/algorithms/model_keeper.h"
#include "core/forms/composite.h"

namespace nadir {

// Newton steps on a Composite with a smooth loss. With NewtonStyle::kFastest they are taken on a
// working set of columns, and several lambdas are checked against all columns at once.
std::unique_ptr<Algorithm> MakeWorkingSet(const Composite& form, Start start, NewtonStyle style);

// The active-set method for a squared loss, on the Gram matrix of all the
// data. It needs lambdas above 0, every feature penalised, and with an intercept a centred
// response.
std::unique_ptr<Algorithm> MakeCompressed(const Composite& form, Start start);

// The working-set method on a square matrix that stands in for a wide one. It needs an L2 penalty,
// lambdas above 0 and no bounds.
std::unique_ptr<Algorithm> MakeRowSpace(const Composite& form, Start start);

// For a QuantileLoss and a convex penalty: an interior-point method on the rows near the fit and
// the columns that matter. Its points carry a dual.
std::unique_ptr<Algorithm> MakeSifting(const Composite& form, Start start);

}  // namespace nadir
