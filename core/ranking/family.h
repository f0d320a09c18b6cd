// The solver of `rank`.
#pragma once

#include "core/api/family.h"

namespace nadir {

const FamilySolver& RankingSolver();

}  // namespace nadir
