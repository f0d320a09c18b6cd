// How to approach a window, from how fast small errors grow along the background's run.
//
// Where they grow much, the objective has many local minima. Those of a short window are few, and
// its analysis starts a slightly longer one in the right valley (Pires, Vautard and Talagrand).
#pragma once

#include "core/assimilation/window.h"

namespace nadir::assimilation {

struct Plan {
  Indices horizons;       // The steps of the shorter windows to fit first, rising.
  double keep = 1;        // For the Cost.
  double log_growth = 0;  // Of an error, over the whole window.
};

// Interruptible.
Plan PlanFor(const Window& window);

}  // namespace nadir::assimilation
