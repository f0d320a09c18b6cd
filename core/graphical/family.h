// The graphical lasso: a sparse inverse of a covariance matrix.
#pragma once

#include "core/api/family.h"

namespace nadir {

const FamilySolver& GraphicalLassoSolver();

}  // namespace nadir
