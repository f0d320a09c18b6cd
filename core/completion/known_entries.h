// The entries of a matrix that are known.
#pragma once

#include <cstdint>
#include <vector>

#include "core/linalg/vector.h"

namespace nadir {

// Compressed rows: row i is entries [starts[i], starts[i + 1]), with strictly rising columns. A row
// or a column may have none.
struct KnownEntries {
  Index rows = 0;
  Index columns = 0;
  std::vector<int64_t> starts;
  std::vector<int32_t> indices;
  Vector values;  // Finite.

  Index size() const { return values.size(); }
};

}  // namespace nadir
