// The algorithms of the recovery problems. All keep a view of their arguments.
#pragma once

#include <memory>

#include "core/driver/driver.h"
#include "core/recovery/constrained.h"

namespace nadir {

// The least-squares solution of least norm, by a factorisation. Its dual proves it optimal if it is
// the problem's answer, and infeasible if nothing comes near enough. Interruptible.
Point FactoredSolution(const Constrained& problem);

// For linear-system.
std::unique_ptr<Algorithm> MakeDirectSystem(const Constrained& problem);
std::unique_ptr<Algorithm> MakeConjugateGradientSystem(const Constrained& problem);
// The same algorithm, but that it ends with the proof when the system has no solution.
std::unique_ptr<Algorithm> WithFeasibilityWatch(const Constrained& problem,
                                                std::unique_ptr<Algorithm> algorithm);

// For l1-ball and basis-pursuit.
std::unique_ptr<Algorithm> MakeHomotopy(const Constrained& problem, Point start,
                                        const Monitor& monitor);

}  // namespace nadir
