// Which algorithm solves a Composite.
#pragma once

#include <string>

#include "core/algorithms/algorithm.h"
#include "core/forms/composite.h"

namespace nadir {

// The spec's algorithm, or for "auto" the fastest for this form.
std::string ChooseAlgorithm(const Spec& spec, const Composite& form);

// `goals` are all that it will be given.
std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, const Composite& form, Start start,
                                         std::span<const Goal> goals);

}  // namespace nadir
