// A checkpoint is the model so far, whose last fit may be unfinished, with the state to go on from.
#pragma once

#include "core/driver/driver.h"
#include "core/linear/instance.h"

namespace nadir {

// The fit that an outcome stands for.
Fit FitOf(const Outcome& outcome, double lambda, const Instance& instance);

// Completes a copy of the model so far, and hands it to the monitor.
void SaveCheckpoint(Model model, const Instance& instance, const Monitor& monitor);

}  // namespace nadir
