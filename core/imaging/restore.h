// A whole solve of an image: choosing lambda and a start, and filling in the model.
#pragma once

#include "core/driver/monitor.h"
#include "core/imaging/restoration.h"

namespace nadir::imaging {

// `model` has its spec and annex. The monitor's warm start and checkpoint suit the problem.
void Restore(const Restoration& problem, const Monitor& monitor, Model& model);

}  // namespace nadir::imaging
