// The algorithms that work from whole gradients.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/forms/forms.h"

namespace nadir {

std::unique_ptr<Algorithm> MakeSteepestDescent(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeHeavyBall(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeNesterov(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeConjugateGradient(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeIsta(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeFista(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeGaussNewton(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeLbfgs(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeNewtonCg(const Forms& forms, const Start& start);
// The same with nearly exact steps and searches, for a piecewise quadratic whose pieces are narrow.
std::unique_ptr<Algorithm> MakeFiniteNewton(const Forms& forms, const Start& start);

}  // namespace nadir
