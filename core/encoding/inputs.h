// Picking the features out of a dataset.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <vector>

#include "core/encoding/observations.h"

namespace nadir {

// A solver keeps about 100 bytes for each column and class, empty or not. So a sparse matrix with
// more columns than entries may have at most this many.
inline constexpr int64_t kMaxSparseWidth = int64_t{1} << 24;

absl::Status CheckSparseWidth(const Dataset& dataset, int64_t outputs);

// The names of the columns that are no features: those ignored, and those with another part to
// play.
std::vector<std::string> ColumnsLeftOut(const Spec& spec, const std::string& response);

// Sets `inputs` and `unpenalized`, given `response_name` and `weights`. A dense matrix becomes a
// table if options single out some of its columns. A sparse one keeps its numbering, so an ignored
// column stays, empty.
absl::Status SelectInputs(const Spec& spec, const Dataset& dataset, Observations& observations);

// Refuses a text feature whose values are all distinct, and notes other columns like ids.
absl::Status CheckForIds(const Spec& spec, Observations& observations);

}  // namespace nadir
