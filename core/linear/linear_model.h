// The family of linear models: a loss, a penalty, a path and its cross-validation.
#pragma once

#include "core/api/solve.h"
#include "core/driver/monitor.h"
#include "core/linear/instance.h"

namespace nadir {

// Fills in `model`, whose spec is set, except for its encoding, rows and seconds. `warm_start` may
// be absent.
absl::Status SolveLinearModel(const Dataset& dataset, Prepared& prepared,
                              std::optional<Point> warm_start, const Monitor& monitor,
                              Model& model);

// What SolveLinearModel would refuse.
absl::Status ValidateLinearModel(const Spec& spec, const Dataset& dataset,
                                 const Prepared& prepared);

// The certificate of each fit, recomputed.
std::vector<Certificate> CertifyLinearModel(const Model& model, const Instance& instance);

}  // namespace nadir
