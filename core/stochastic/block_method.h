// SGD, Hogwild and Adam on a BlockSum. An iteration is one pass, and its objective is the mean of
// the terms as they were met, with the penalty at its end.
//
// Steps rise to method.step over the first tenth of method.epochs, or in 1,000 steps, and then fall
// evenly to 0, unless the step rule is "constant".
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/forms/forms.h"
#include "core/stochastic/batch_step.h"

namespace nadir {

std::unique_ptr<Algorithm> MakeBlockMethod(BatchRule rule, const Forms& forms, const Start& start);

}  // namespace nadir
