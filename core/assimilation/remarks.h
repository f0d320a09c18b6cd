// What a user should hear about a window that went badly.
#pragma once

#include "core/assimilation/cost.h"
#include "core/assimilation/plan.h"
#include "core/driver/driver.h"

namespace nadir::assimilation {

// The error for a background whose objective is not finite.
absl::Status BackgroundOverflows(Cost& cost);

// The model has its fit, and the driver's note on the ending, if any, comes last.
void AddRemarks(const Window& window, const Plan& plan, Ending ending, Model& model);

}  // namespace nadir::assimilation
