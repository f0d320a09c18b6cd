// The fits that a model holds, in the data's units.
#pragma once

#include "core/driver/driver.h"
#include "core/graphical/component.h"

namespace nadir::graphical {

inline constexpr int64_t kDefaultLambdas = 30;

// X_ij factors[i] factors[j].
Graph Rescaled(Graph x, const Array& factors);

// Fills in the model's path, trace and status, from the monitor's checkpoint or warm start if it
// has one. A variable of the problem is a column over its scale. Returns the last fit's ending.
Ending SolvePath(const Problem& problem, const Array& scales, const Monitor& monitor, Model& model);

// The diagonal matrix, for a solve that was stopped before it had S. Its gap is unknown.
void StopBeforeStart(const Array& variances, const Array& scales, const Monitor& monitor,
                     Model& model);

}  // namespace nadir::graphical
