// The centre and the spread of each column, for tables whose columns have units of their own.
#pragma once

#include "core/nuclear/known_entries.h"

namespace nadir {

// Over the known entries. Both are 0 for an empty column.
struct ColumnSpreads {
  explicit ColumnSpreads(const KnownEntries& entries);

  // The deviations, with 1 in place of 0.
  Vector Scales() const { return (deviations.array() > 0).select(deviations, 1); }

  Vector means;
  Vector deviations;
};

// Whether most cells are known, unlike those of ratings, and one column varies so much more than
// another that the errors of a common fit would swamp the second.
bool HasUnlikeColumns(const KnownEntries& entries);

}  // namespace nadir
