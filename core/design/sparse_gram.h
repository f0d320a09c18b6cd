#pragma once

#include "core/design/design.h"

namespace nadir {

// Design::Gram for a sparse design, from the pairs of entries in each row of positive weight. It
// reads all of those rows, whichever columns are wanted. Interruptible.
void SparseGramByRows(const Design& design, IndexSpan columns, const Vector& weights,
                      BlockRef gram);

}  // namespace nadir
