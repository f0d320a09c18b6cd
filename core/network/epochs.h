// Watches an algorithm of the toolbox from epoch to epoch: it scores the held-out rows, keeps the
// best weights, and stops when they do not improve or the run diverges.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/network/objective.h"

namespace nadir::network {

// Weights, and the epoch after which they were taken.
struct Snapshot {
  Tensor weights;
  int64_t epoch = 0;

  const float* data() const { return weights.As<float>().data(); }
};

class Epochs final : public Algorithm {
 public:
  enum class State { kGoing, kStalled, kOutOfPatience, kDiverged };

  // `spec` has all its settings. `start` has the weights of `checkpoint`, unless that is null.
  Epochs(const Objective& objective, const Spec& spec, const std::vector<float>& start,
         const Model* checkpoint);

  // Lets the start compete with the epochs for the best validation score.
  void ScoreStart();

  void Begin(std::span<const Goal> goals) override { method_->Begin(goals); }
  // It stalls once the state is not kGoing.
  StepResult Step() override;
  Point point() const override { return PointOfFloats(kept().weights); }
  SolverState state() const override;

  State progress() const { return state_; }
  int64_t count() const { return std::ssize(objectives_); }
  const Snapshot& start() const { return start_; }
  // The best by validation; without that the last, unless the run diverged.
  const Snapshot& kept() const;
  // After an interruption: keeps what the unfinished epoch has learned, if nothing is better.
  void KeepUnfinished();
  // Whether an objective, in scaled units, is far above that of the start.
  bool IsLost(double objective) const { return !(objective <= 2 * reference_); }
  // Calls the run diverged, and keeps an earlier snapshot. False if the start was kept already.
  bool FallBack();

  // Of the last epoch, in the targets' units.
  double objective() const { return objectives_.back(); }
  // On the held-out rows, after this many epochs.
  std::optional<Score> ScoreAt(int64_t epoch) const;
  void StoreCurves(Annex& annex) const;

 private:
  // Orders the epochs, lowest first.
  using Rank = std::array<double, 2>;

  bool Validates() const { return !objective_.examples().rows.validation.empty(); }
  Rank RankOf(const Evaluation& evaluation) const;
  Tensor Restore(const Model& checkpoint);

  const Objective& objective_;
  std::optional<int64_t> patience_;
  std::string measure_;
  std::unique_ptr<Algorithm> method_;
  State state_ = State::kGoing;
  Snapshot start_;
  Snapshot last_;
  Snapshot best_;
  Rank best_rank_ = {kInfinity, kInfinity};
  double reference_;  // The start's objective, or that of guessing if it is larger.
  std::vector<double> objectives_;
  std::vector<double> scores_;
};

// `count` of the rows, evenly spread; all of them if there are no more.
std::vector<int32_t> SampleOf(TermSpan rows, Index count);

}  // namespace nadir::network
