// What `primal-coordinate` runs.
#pragma once

#include "core/margin/margin_form.h"

namespace nadir {

// The best of the linear models' algorithms for the L1 penalty.
inline std::string_view FactoringMethod(const SvmSettings& settings) {
  return settings.is_squared ? "working-set" : "interior-point";
}

// MakePrimalCoordinate, and then that method if it would finish sooner. It keeps a view of `form`.
std::unique_ptr<Algorithm> MakeSparseHandover(MarginForm& form, MarginPoint start);

}  // namespace nadir
