// Missing and infinite cells, under the rule of --missing.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string_view>

#include "core/encoding/observations.h"

namespace nadir {

absl::Status InfiniteCell(const Dataset& dataset, int64_t row, std::string_view column);

// For a column that cannot be imputed, such as the response: refuses a missing cell or, under
// either rule, sets its row's weight to 0 with a note. An infinite cell is refused.
absl::Status DropRowsWithout(const Spec& spec, const Dataset& dataset, const Column& column,
                             Observations& observations);

// The same for `inputs`, where --missing impute keeps the rows. Sets `known_complete`.
absl::Status ApplyMissingRule(const Spec& spec, MatrixCheck check, Observations& observations);

}  // namespace nadir
