// What a model keeps of a run: the arrays of core/types/assimilation.h.
#pragma once

#include "core/assimilation/cost.h"

namespace nadir::assimilation {

// Adds kWatched and kShownReadings.
void AddShownReadings(const Window& window, Annex& annex);

// Runs `cost`, which is of the whole window, from `control`, and adds the run's arrays.
void AddRun(Cost& cost, const Vector& control, const Tensor& watched, bool keeps_trajectory,
            Annex& annex);

}  // namespace nadir::assimilation
