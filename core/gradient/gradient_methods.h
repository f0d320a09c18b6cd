// The algorithms that work from whole gradients.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/forms/forms.h"

namespace nadir {

std::unique_ptr<Algorithm> MakeConjugateGradient(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeFista(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeNewtonCg(const Forms& forms, const Start& start);

}  // namespace nadir
