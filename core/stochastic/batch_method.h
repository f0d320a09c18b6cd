// The methods that update every variable from the mean gradient of a mini-batch. They take any
// finite sum, in its own precision.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/forms/finite_sum.h"
#include "core/stochastic/batch_step.h"

namespace nadir {

std::unique_ptr<Algorithm> MakeBatchMethod(BatchRule rule, std::shared_ptr<const FiniteSum> form,
                                           const Start& start, Index size);

}  // namespace nadir
