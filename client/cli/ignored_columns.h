// Keeping ignored columns off the network.
#pragma once

#include <absl/status/statusor.h>

#include "core/types/dataset.h"
#include "core/types/spec.h"

namespace nadir::cli {

// `dataset` with the cells of data.ignore blanked, and those of every column beside a matrix that
// has no role: people's ids, other phenotypes, query ids. The names and positions stay, so the
// request and its model are the same as with the whole file. A column that an option names is kept.
absl::StatusOr<Dataset> WithoutIgnoredCells(const Spec& asked, Dataset dataset);

}  // namespace nadir::cli
