// Keeping ignored columns off the network.
#pragma once

#include <absl/status/statusor.h>

#include "core/types/dataset.h"
#include "core/types/spec.h"

namespace nadir::cli {

// `dataset` with the cells of data.ignore blanked. The names and positions stay, so the request
// and its model are the same as with the whole file. A column that another option needs is kept.
absl::StatusOr<Dataset> WithoutIgnoredCells(const Spec& spec, Dataset dataset);

}  // namespace nadir::cli
