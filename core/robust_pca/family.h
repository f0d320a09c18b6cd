// Robust PCA, behind core/api. split.h describes its fits. A model's annex has the text "columns"
// if they have names.
#pragma once

#include <cmath>

#include "core/api/family.h"

namespace nadir {

const FamilySolver& RobustPcaSolver();

// Whether an entry of the sparse part is more than the error of the solve: it is not 0, and the
// dual point is at its bound there.
inline bool IsOutlier(double sparse, double dual, double lambda) {
  return sparse != 0 && std::abs(dual) >= (1 - 1e-6) * lambda;
}

}  // namespace nadir
