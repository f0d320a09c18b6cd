// Multilayer perceptrons for classes and numbers.
#pragma once

#include "core/api/family.h"

namespace nadir {

const FamilySolver& NetworkSolver();

}  // namespace nadir
