// Drives an algorithm to one fit after another, and keeps the model's path, trace, status and
// checkpoints.
#pragma once

#include "core/driver/driver.h"

namespace nadir {

class PathRecorder {
 public:
  // The lambda and the arrays. The recorder adds the objective, the gap and the iterations.
  using ToFit = absl::FunctionRef<Fit(const Point&)>;

  // Has the last word on an outcome, before it becomes a fit and a status.
  using Amend = std::function<void(Outcome&)>;

  // By the first Reach, `model` has all that a checkpoint needs to pass CheckModel, but its path.
  // If the monitor resumes, the path starts with the fits that were finished.
  PathRecorder(const Monitor& monitor, Model& model);

  // The checkpoint's fit in progress, which the next Reach goes on with. Otherwise null.
  const Fit* unfinished() const { return unfinished_; }
  // For the next fit: the spec's settings and seed, and the state that goes with unfinished().
  Start StartAt(Point point) const;
  Journal& journal() { return journal_; }

  // Drives `algorithm`, which has begun its goal, and appends its fit. The model gets the status of
  // the gravest ending so far. A path should end after one of kStopped or kNoOptimum.
  Outcome Reach(Algorithm& algorithm, Certify certify, ToFit to_fit, const Amend& amend = nullptr);

 private:
  void Append(const Outcome& outcome, ToFit to_fit, Model& model) const;

  const Monitor& monitor_;
  Model& model_;
  Journal journal_;
  const Fit* unfinished_ = nullptr;
  int64_t iterations_ = 0;  // Of the fit in progress.
  std::optional<Ending> gravest_;
};

// Hands the monitor a model whose path is as far as the solve has come.
void SaveCheckpoint(Model model, const Monitor& monitor);

// Fills in the summary's objective, gap, iterations and seconds, once the path is complete.
void AddUp(const Monitor& monitor, Model& model);

}  // namespace nadir
