// The entries of a matrix that are known.
#pragma once

#include <cstdint>
#include <vector>

#include "core/linalg/parallel.h"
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
  Index CountIn(Index row) const { return starts[row + 1] - starts[row]; }
};

KnownEntries Transposed(const KnownEntries& entries);

// The entries by rows and by columns. Either is a "line"; the side with fewer of them is `few`.
class BothWays {
 public:
  // Keeps a view.
  explicit BothWays(const KnownEntries& entries)
      : by_row_(entries), by_column_(Transposed(entries)) {}

  bool RowsAreFew() const { return by_row_.rows <= by_row_.columns; }
  const KnownEntries& few() const { return RowsAreFew() ? by_row_ : by_column_; }
  const KnownEntries& many() const { return RowsAreFew() ? by_column_ : by_row_; }

 private:
  const KnownEntries& by_row_;
  KnownEntries by_column_;
};

// Cuts the rows into `parts` runs of about equal work, and returns one of them.
Range RowsOfPart(const KnownEntries& entries, int part, int parts);

}  // namespace nadir
