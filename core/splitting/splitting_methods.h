// The algorithms that take an objective apart, and work on each part through its prox.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/forms/forms.h"

namespace nadir {

std::unique_ptr<Algorithm> MakeAugmentedLagrangian(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeAdmm(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeSymmetricAdmm(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeAlternatingLinearization(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakePrimalDual(const Forms& forms, const Start& start);

}  // namespace nadir
