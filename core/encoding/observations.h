// The response and the row weights that a spec selects from a dataset.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir {

// Looking for NaN and infinities in a matrix costs a pass over it. A caller that makes such a pass
// anyway assumes that there are none, and starts again with kScan if it meets one.
enum class MatrixCheck { kScan, kAssumeFinite };

// An entry for every row of the dataset. A row of weight 0 counts as deleted: nothing is learned
// from it, not even a label or a level, and its cells are never refused.
struct Observations {
  std::string response_name;
  std::vector<std::string> labels;  // As in Encoding.
  std::vector<double> response;     // The number, or the position in `labels`. 0 at weight 0.
  std::vector<double> weights;      // Row weight times class weight; 0 for a dropped row.
  std::vector<std::string> notes;

  // What Encode starts from, settled once for all folds.
  Dataset inputs;  // The features alone. A table's are doubles, or Text where they are categorical.
  std::vector<int64_t> unpenalized;  // Columns of `inputs`, rising.
  bool known_complete = false;       // No cell of `inputs` is missing or infinite, in any row.
  // That of the model for which these rows are a new batch, or null. Its classes, levels and means
  // hold, and the batch may add levels and sparse features.
  const Encoding* known = nullptr;
};

// Refuses unknown columns, bad responses and weights, and missing or infinite cells, in the
// features too, unless data.missing covers them. `spec` must have passed CheckSpec.
absl::StatusOr<Observations> Observe(const Spec& spec, const Dataset& dataset, MatrixCheck check,
                                     const Encoding* known = nullptr);

enum class NumberRole { kResponse, kCount, kWeight };

// A column's numbers, with 0 in the rows of weight 0; the others must not be missing. Refuses text,
// infinities, and negative counts and weights.
absl::StatusOr<std::vector<double>> ReadNumbers(const Dataset& dataset, const Column& column,
                                                std::span<const double> weights, NumberRole role);

}  // namespace nadir
