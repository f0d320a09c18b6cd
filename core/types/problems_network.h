// The catalogue's network, and what it shares with other problems that train one.
#pragma once

#include "core/types/problem_lists.h"

namespace nadir {

ProblemInfo NetworkProblem();
ProblemInfo AutoencoderProblem();

// Adds the options, forms, algorithms and help of training. Help that is there already stays.
ProblemInfo WithTraining(ProblemInfo problem);

// For ProblemInfo::check.
absl::Status CheckTraining(const Spec& spec);

}  // namespace nadir
