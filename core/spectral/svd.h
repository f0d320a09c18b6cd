// Matrices of low rank, held as their singular triples. All of it uses our threads for the
// products, and is interruptible.
#pragma once

#include "core/linalg/lapack.h"

namespace nadir {

// The zero matrix.
Svd EmptySvd(Index rows, Index columns);
Svd Transposed(Svd svd);
// u diag(s) v'.
Block Expand(const Svd& svd);
// The leading `rank` triples, or all if there are fewer.
Svd Truncated(Svd svd, Index rank);
// Lowers each singular value by `threshold`, and drops those that do not stay above 0.
Svd Shrunk(Svd svd, double threshold);

// Of a tall block, through the SVD of a small square.
Svd SvdOfTall(Block tall);
// Of a b', which is never formed. Each has at least as many rows as columns.
Svd SvdOfProduct(Block a, Block b);

// a'a or a a', whichever is smaller.
Block SmallerGram(const ConstBlockRef& a);

// The X that minimises threshold |X|_* + |X - matrix|^2 / 2, from all the singular values.
Svd ThresholdSingularValues(const ConstBlockRef& matrix, double threshold);

}  // namespace nadir
