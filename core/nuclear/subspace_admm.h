// The fastest method for |X|_* plus an EntryLoss: relaxed ADMM that takes a single step of subspace
// iteration for each thresholding, in single precision for as long as that is enough.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/nuclear/entry_loss.h"

namespace nadir {

inline constexpr std::string_view kSubspaceAdmm = "subspace-admm";

// It keeps a view of the loss, which has no more rows than columns. Its points are from ToPoint,
// and its goal's lambda is not used.
std::unique_ptr<Algorithm> MakeSubspaceAdmm(const EntryLoss& loss, const Start& start);

}  // namespace nadir
