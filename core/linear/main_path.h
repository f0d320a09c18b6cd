// The path on all rows, which becomes the model: from the start, a warm start or a checkpoint.
#pragma once

#include "core/linear/instance.h"
#include "core/linear/path.h"

namespace nadir {

// Fills in the model's path, trace, state, algorithm and status. Returns the gravest ending.
Ending SolvePath(const Instance& instance, std::optional<Point> warm_start, const Monitor& monitor,
                 Model& model);

// Writes into a checkpoint's state what SolvePath needs to resume.
void NotePosition(const Path::Position& position, std::span<const double> lambdas,
                  SolverState& state);

}  // namespace nadir
