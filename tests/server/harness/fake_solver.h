// A solver that does what a test needs. spec.data.target names its behaviour:
//   "quick"       returns at once
//   "refused"     is refused by validation, and by the solve
//   "wide"        returns kWideFeatures coefficients at each of three lambdas
//   "gated"       reports progress until it is cancelled or the file spec.data.weights exists
//   "deaf"        never reports and never looks at cancellation
//   "slow-to-end" is like "gated", but returns only after the short grace of a cancellation
//   "resumable"   is like "gated", and makes checkpoints; its gap, and kResumeNote, count them
//   "resumable-deaf" does the same, but never looks at cancellation
//   "crash"       dies of a signal
//   "greedy"      runs out of memory
#pragma once

#include <string>

#include "server/solver.h"

namespace nadir {

inline constexpr int64_t kWideFeatures = 600'000;

// Positions in Summary::notes.
enum FakeNote { kDataHashNote, kProcessNote, kDataAddressNote, kWarmStartNote, kResumeNote };

// Its progress carries the cores that it may use as the objective.
Solver FakeSolver();

Spec FakeSpec(const std::string& behaviour, const std::string& gate = "none");

}  // namespace nadir
