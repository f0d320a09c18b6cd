// Encoding a table: numbers as they are, and text as indicators.
#pragma once

#include <absl/status/status.h>

#include <span>

#include "core/encoding/features.h"

namespace nadir {

// Encode for inputs that are a table. Sets the encoding's columns and features, the matrix and
// `unpenalized`.
absl::Status EncodeTable(const Spec& spec, const Observations& observations,
                         std::span<const double> weights, bool drop_first_levels,
                         EncodedData& encoded);

}  // namespace nadir
