// The classes of a response, and their weights.
#pragma once

#include <absl/status/status.h>

#include "core/encoding/observations.h"

namespace nadir {

// Multiplies `weights` by those that data.class_weight gives as LABEL=W.
absl::Status ApplyClassWeights(const Spec& spec, const Text& response, Observations& observations);

// Sets `labels` and `response` from the rows of positive weight, and balances the classes if asked.
absl::Status AssignLabels(const Spec& spec, const Text& response, Observations& observations);

}  // namespace nadir
