// Choosing lambda on entries that are held out.
#pragma once

#include "core/driver/monitor.h"
#include "core/nuclear/formulation.h"
#include "core/nuclear/known_entries.h"

namespace nadir {

struct Choice {
  double lambda = 0;
  LowRankSolution start;  // That lambda's solution without the held-out entries.
};

// Solves down the path without a share of the entries, offsets included, until the error on those
// stops falling. Gives `model` the curve, its scores and notes. If the monitor stops it, the choice
// is the best so far. There are two entries or more, with no offsets taken out.
Choice ChooseLambda(const KnownEntries& entries, const Monitor& monitor, Model& model);

// The most lambdas that it tries.
int64_t CountCandidates(const Spec& spec);

}  // namespace nadir
