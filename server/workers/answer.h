// A worker's side of a Question: a prediction or an export.
#pragma once

#include "server/workers/worker.h"

namespace nadir {

absl::StatusOr<workers::SavedModel> Answer(const workers::Assignment& assignment, int cores,
                                           const Solver& solver, Shelf& shelf);

}  // namespace nadir
