// An algorithm is a state and a step. The driver owns the loop.
#pragma once

#include "core/forms/point.h"
#include "core/types/model.h"

namespace nadir {

struct Goal {
  double lambda = 0;
  double tolerance = 0;
};

struct StepResult {
  double objective = 0;
  // The driver should certify the point now, besides doing so on its own schedule.
  bool worth_checking = false;
  // Further steps would change nothing.
  bool stalled = false;
  // From an algorithm that certifies its own point, because that guides its next step.
  std::optional<Certificate> certificate;
};

class Algorithm {
 public:
  virtual ~Algorithm() = default;

  // Turns to goals[0], from the present point. The others will probably follow, and the span
  // lasts until the next call. It does no heavy work.
  virtual void Begin(std::span<const Goal> goals) = 0;
  // May throw Interrupted, after which only point() may be called.
  virtual StepResult Step() = 0;
  // Always within the bounds.
  virtual Point point() const = 0;
  // What Start::state needs to go on from here, where the point does not say it all.
  virtual SolverState state() const { return {}; }
  // Whether the objective may grow without limit. If so, the driver keeps the lowest point.
  virtual bool MayDiverge() const { return false; }
};

// Where an algorithm starts.
struct Start {
  Point point;
  Vector gradient;    // Of the smooth part, at the point. Empty if it is not at hand.
  SolverState state;  // That of an earlier run of the same algorithm, or empty.
  MethodOptions method;
  uint64_t seed = 0;
};

}  // namespace nadir
