// Methods for a finite sum. An iteration is one pass over its terms.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/forms/forms.h"

namespace nadir {

std::unique_ptr<Algorithm> MakeSgd(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeHogwild(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeAdam(const Forms& forms, const Start& start);
std::unique_ptr<Algorithm> MakeDualAveraging(const Forms& forms, const Start& start);
// For smooth linear terms only.
std::unique_ptr<Algorithm> MakeSaga(const Forms& forms, const Start& start);

}  // namespace nadir
