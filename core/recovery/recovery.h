// The family of recovery problems: l1-ball, basis-pursuit and linear-system. The contracts are
// those of the linear models' functions.
#pragma once

#include "core/api/solve.h"
#include "core/driver/monitor.h"
#include "core/linear/instance.h"

namespace nadir {

absl::Status SolveRecovery(const Dataset& dataset, Prepared& prepared,
                           std::optional<Point> warm_start, const Monitor& monitor, Model& model);

absl::Status ValidateRecovery(const Spec& spec, const Dataset& dataset, const Prepared& prepared);

std::vector<Certificate> CertifyRecovery(const Model& model, const Instance& instance);

}  // namespace nadir
