// The fast way to a large model with a smooth loss and an L2 penalty or none.
#pragma once

#include <functional>

#include "core/algorithms/algorithm.h"
#include "core/forms/composite.h"

namespace nadir {

// Whether the method applies from this lambda down, and the data is large enough to gain by it.
bool QuasiNewtonSuits(const Composite& form, double first_lambda, double last_lambda);

// L-BFGS on a StreamedForm, preconditioned by a RoughHessian. The algorithm that `successor` makes
// takes over if that proves too slow or too coarse. It keeps a view of the form.
std::unique_ptr<Algorithm> MakeQuasiNewton(
    const Composite& form, const Start& start,
    std::function<std::unique_ptr<Algorithm>(Start)> successor);

}  // namespace nadir
