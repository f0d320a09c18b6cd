// The algorithm `online-dictionary`. Its steps are the planned online epochs. Any that follow
// alternate between exact codes of all rows and the atoms, with momentum, to a stationary point.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/dictionary/online_epochs.h"
#include "core/driver/monitor.h"
#include "core/linalg/momentum.h"

namespace nadir::dictionary {

class Learner final : public Algorithm {
 public:
  // Keeps views of its arguments.
  Learner(OnlineEpochs& epochs, Assessor& assessor, RowList held_out, Journal& journal)
      : epochs_(epochs), assessor_(assessor), held_out_(held_out), journal_(journal) {}

  // Goes on after `steps` of them, from the atoms that the epochs have.
  void Resume(int64_t steps, const SolverState& state);

  void Begin(std::span<const Goal> /*goals*/) override {}
  StepResult Step() override;
  // Until the next step, every call gives the same array.
  Point point() const override;
  SolverState state() const override;

  // The objective of the held-out rows after each epoch.
  const std::vector<double>& scores() const { return scores_; }

 private:
  StepResult Alternate();

  OnlineEpochs& epochs_;
  Assessor& assessor_;
  RowList held_out_;
  Journal& journal_;
  std::vector<double> scores_;
  mutable std::optional<Point> point_;

  // Of the alternating steps.
  Block improved_;        // The last one's atoms, before the momentum.
  double objective_ = 0;  // At the point.
  Momentum momentum_;
  Certificate record_;  // The least objective and the least residual so far.
  int steps_in_vain_ = 0;
};

}  // namespace nadir::dictionary
