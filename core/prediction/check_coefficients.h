// Checking that a model's encoding and coefficients agree, with each other and with data.
#pragma once

#include <absl/status/status.h>

#include "core/types/model.h"

namespace nadir {

// It has features, and the labels that its problem needs.
absl::Status CheckEncoding(const Model& model);
// Each fit has an intercept for each output, and finite coefficients on the encoding's features.
absl::Status CheckCoefficients(const Model& model, int64_t outputs);
// For a problem without a response: no coefficients, and a sound encoding or none.
absl::Status CheckWithoutResponse(const Model& model);

// Refuses data, encoded afresh as `found`, that the model was not fitted on.
absl::Status CheckSameColumns(const Encoding& found, const Model& model);

}  // namespace nadir
