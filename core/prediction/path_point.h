// Picking the point of a path that predictions use.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "core/types/model.h"

namespace nadir {

// The fit at `lambda`, else the chosen one. Between two points of the path, the intercepts and
// coefficients are interpolated linearly in lambda, with a note. A path of Cs is not interpolated,
// and may also need a kernel's `gamma`.
absl::StatusOr<Fit> FitAt(const Model& model, std::optional<double> lambda,
                          std::vector<std::string>& notes, std::optional<double> gamma = {});

// The position on a path of Cs of the one fit that has these settings, to a report's six digits.
absl::StatusOr<int64_t> PositionOf(const Model& model, std::optional<double> c,
                                   std::optional<double> gamma);

}  // namespace nadir
