// The kernel SVM's algorithm. An iteration cuts the gap tenfold, or ends after a share of work.
#pragma once

#include "core/kernel/estimate.h"

namespace nadir::kernel {

// Starts near `beta`, which may be infeasible. It keeps in `latest` what it knows of its point's
// scores, and views of that and of the task. The first Begin scores `beta`, and may be interrupted.
std::unique_ptr<Algorithm> MakeDecomposition(const Task& task, Vector beta, Estimate& latest);

}  // namespace nadir::kernel
