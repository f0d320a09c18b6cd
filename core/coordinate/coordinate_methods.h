// Algorithms that take one coordinate, or one equation, at a time. An iteration is one pass.
#pragma once

#include <memory>

#include "core/algorithms/algorithm.h"
#include "core/forms/forms.h"

namespace nadir {

std::unique_ptr<Algorithm> MakeCoordinate(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeAsyncCoordinate(const Forms& forms, const Start& start);

// These go on from the start's dual, or else start from 0.
std::unique_ptr<Algorithm> MakeKaczmarz(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeAsyncKaczmarz(const Forms& forms, const Start& start);

}  // namespace nadir
