// Whether a network's response holds classes or numbers.
#pragma once

#include <absl/status/status.h>

#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir::network {

// Sets spec.learning.loss, unless it is given. Whole numbers could be either kind: the choice then
// gets a note, or is left to the user.
absl::Status ChooseLoss(const Dataset& dataset, Spec& spec, std::vector<std::string>& notes);

}  // namespace nadir::network
