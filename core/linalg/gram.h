// The Gram matrix A'A of a tall matrix that is produced a tile at a time, so that centring,
// weighting, decoding and selecting cost no copy of it.
#pragma once

#include <absl/functional/function_ref.h>

#include "core/linalg/parallel.h"
#include "core/linalg/simd.h"
#include "core/linalg/vector.h"

namespace nadir {

// Single precision is twice as fast, and right to about kSingleGramError of the diagonal.
enum class Precision { kSingle, kDouble };
inline constexpr double kSingleGramError = 1e-6;

inline constexpr Index kTileWidth = Index{3} * simd::kLanes<double>;

// Writes A(rows.begin + r, columns.begin + c) to tile[r * kTileWidth + c]. It is called from
// several threads, with at most kTileWidth columns.
using TileReader = absl::FunctionRef<void(Range rows, Range columns, double* tile)>;

// Fills both triangles of `gram`, whose size is A's number of columns. Interruptible.
void ComputeGram(Index rows, TileReader read, Precision precision, BlockRef gram);

// Copies the entries above the diagonal, from `first_column` on, to their places below it.
void MirrorUpperTriangle(BlockRef square, Index first_column = 0);

}  // namespace nadir
