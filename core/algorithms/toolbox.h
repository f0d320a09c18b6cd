// The algorithms that know forms and no problem, by name.
#pragma once

#include <string_view>

#include "core/algorithms/algorithm.h"
#include "core/forms/forms.h"

namespace nadir {

// `forms` must offer one that the catalogue lists for this algorithm.
std::unique_ptr<Algorithm> MakeFromToolbox(std::string_view name, const Forms& forms,
                                           const Start& start);

}  // namespace nadir
