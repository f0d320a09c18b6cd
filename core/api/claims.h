// Holding what a model states against certificates that were computed afresh.
#pragma once

#include "core/api/verify.h"
#include "core/forms/point.h"

namespace nadir {

struct Recheck {
  Certificate found;
  // What rounding may excuse, besides 1e-7 of the objective and 1e-8 of the gap.
  double objective_allowance = 0;
  double gap_allowance = 0;
};

// One recheck for each fit of the path.
Verification JudgeClaims(const Model& model, std::span<const Recheck> rechecks);

}  // namespace nadir
