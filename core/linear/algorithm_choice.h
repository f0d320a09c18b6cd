// Which algorithm solves a linear model.
#pragma once

#include <absl/status/status.h>

#include <string>

#include "core/algorithms/algorithm.h"
#include "core/forms/composite.h"

namespace nadir {

// The largest lambda: 0 without a penalty, and 1 to stand for a default path.
double FirstLambda(const Spec& spec);

// Refuses a named algorithm that the spec's penalty or bounds rule out.
absl::Status CheckAlgorithmFits(const Spec& spec);

// The spec's algorithm, or for "auto" the fastest for this form.
std::string ChooseAlgorithm(const Spec& spec, const Composite& form);

// `goals` are all that it will be given.
std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, const Composite& form, Start start,
                                         std::span<const Goal> goals);

}  // namespace nadir
