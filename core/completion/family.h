// The family of `complete` and `low-rank`.
#pragma once

#include "core/api/family.h"

namespace nadir {

const FamilySolver& LowRankSolver();

// Its Solve, in solve.cc.
absl::StatusOr<Model> SolveLowRank(const Spec& spec, const Dataset& dataset,
                                   const Monitor& monitor);

}  // namespace nadir
