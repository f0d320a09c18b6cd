// A method of the toolbox on a ranking, whose points are the weights.
//
// Where the scores can order nearly every pair, a large C leaves Newton's method crawling from one
// pair's margin to the next. It then falls back to a C at which the hinges are wide, and climbs by
// powers of ten, each preconditioned by the pairs that are still within the margin.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/ranking/ranking_forms.h"

namespace nadir {

class CostLadder final : public Algorithm {
 public:
  // Keeps a view of the ranker.
  CostLadder(const Ranker& ranker, std::string algorithm, MethodOptions method);

  // Comes before each Begin, and gives the C and the weights to start from.
  void Aim(double cost, Vector w);

  void Begin(std::span<const Goal> goals) override;
  StepResult Step() override;
  Point point() const override { return Point::Of(w_); }
  bool MayDiverge() const override { return inner_ != nullptr && inner_->MayDiverge(); }

 private:
  bool MayClimb() const { return algorithm_ == "newton-cg"; }
  void Enter(double cost);
  void ClimbTo(double cost);
  void FallBack();
  std::optional<double> RungOfStart() const;

  const Ranker& ranker_;
  std::string algorithm_;
  MethodOptions method_;
  RankingForms forms_;
  Vector w_;
  double cost_ = 1;
  double tolerance_ = 0;
  double rung_ = 1;  // The C that the inner method works on.
  Goal goal_;        // Of that method.
  bool is_climbing_ = false;
  std::unique_ptr<Algorithm> inner_;
};

}  // namespace nadir
