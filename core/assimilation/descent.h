// An algorithm of the toolbox, taken through a plan's short windows and then the whole one.
#pragma once

#include <string>

#include "core/algorithms/algorithm.h"
#include "core/algorithms/headway.h"
#include "core/assimilation/judge.h"
#include "core/driver/monitor.h"

namespace nadir::assimilation {

// Its points and objectives are always of the whole window. On the way there, the point is the
// best so far.
class Descent final : public Algorithm {
 public:
  // `judge` is that of `whole`, and has just certified the start, whose objective is finite.
  Descent(std::string algorithm, Cost& whole, Judge& judge, Indices horizons, Start start,
          const Monitor& monitor);

  void Begin(std::span<const Goal> goals) override;
  StepResult Step() override;
  Point point() const override;
  bool MayDiverge() const override { return inner_->MayDiverge(); }

  // The steps of the windows that it is done with, for a later solve to go on from.
  Index fitted_steps() const { return fitted_steps_; }

 private:
  void Enter(const Vector& control);
  StepResult StepOnPart();
  StepResult StepOnWhole();

  std::string algorithm_;
  Cost& whole_;
  Judge& judge_;
  Indices horizons_;  // Those to come, the next one last.
  Start start_;
  const Monitor& monitor_;
  bool is_costly_;  // A certificate takes too long to wait for after a stop.
  Goal goal_;

  std::unique_ptr<Cost> part_;  // Null on the whole window.
  std::unique_ptr<Algorithm> inner_;
  std::vector<double> objectives_;  // Of the part so far.
  Index fitted_steps_ = 0;
  Vector best_;
  double best_objective_;
  Headway headway_;
  int64_t steps_ = 0;
};

}  // namespace nadir::assimilation
