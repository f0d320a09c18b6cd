// The matrix that robust PCA splits.
#pragma once

#include <absl/status/statusor.h>

#include "core/linalg/vector.h"
#include "core/types/dataset.h"
#include "core/types/spec.h"

namespace nadir {

struct ObservedMatrix {
  Block transpose;  // NaN where an entry is unknown.
  Index known = 0;
  std::vector<std::string> columns;  // Their names, unless they are just V1, V2, ...
  std::vector<std::string> notes;
};

// The columns that are not ignored, of a table or a dense or sparse matrix. Refuses text,
// infinities, a matrix with no known entry, and one past the limits.
absl::StatusOr<ObservedMatrix> ObserveMatrix(const Spec& spec, const Dataset& dataset);

}  // namespace nadir
