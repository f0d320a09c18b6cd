// What the stochastic methods share: the metric, the schedule, and the care around a pass.
//
// Variable j steps by step * metric[j] * its gradient. The metric is the inverse of the typical
// curvature, so that the columns' units do not matter. A step that the user gives is taken as it
// is: no metric, and no safeguard.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/stochastic/schedule.h"
#include "core/stochastic/trail.h"
#include "core/stochastic/visits.h"

namespace nadir {

class PassMethod : public Algorithm {
 public:
  PassMethod(std::shared_ptr<const FiniteSum> form, const Start& start, Averaging averaging,
             Index size);

  void Begin(std::span<const Goal> goals) final;
  StepResult Step() override;
  Point point() const final;
  SolverState state() const override;
  // Guarded steps cannot blow up, but a run for a tolerance still wants its lowest point.
  bool MayDiverge() const final { return !IsGuarded() || !options_.epochs; }

 protected:
  // Comes before a goal's first pass, and after a pass that is taken back. It calls PlanVisits.
  virtual void Prepare(const Trail& from) = 0;
  // Sets the result's point, lag and moments.
  virtual Trail Pass(const Trail& from, TermSpan terms) = 0;

  const FiniteSum& form() const { return *form_; }
  const MethodOptions& options() const { return options_; }
  bool IsGuarded() const { return !options_.step; }
  Averaging averaging() const { return averaging_; }
  Calibration& calibration() { return calibration_; }
  const std::vector<Term>& penalty() const { return penalty_; }
  const Vector& metric() const { return metric_; }
  // The mean curvature of one term, in the metric.
  double load() const { return load_; }
  // The largest curvature of the penalty, in the metric.
  double ridge() const { return ridge_; }
  // Of the terms; about 1 on average.
  const Array& weights() const { return weights_; }
  const Array& shares() const { return visits_->shares(); }

  // Null, or where a pass adds each visit's share times its slope. A loss with a kink needs that
  // for its dual point, which no subgradient at one point would give.
  double* tally() { return tally_.size() > 0 ? tally_.data() : nullptr; }
  void Clamp(Vector& x) const;
  // `loads` are the terms' curvatures in the metric, and a step can bear `capacity` from one.
  void PlanVisits(const Array& loads, double capacity);
  // For steps on the mean gradient of `batch` terms, whose curvature is `curvature`.
  Schedule MakeSchedule(Index batch, double curvature) const;

 private:
  void Calibrate();
  void SetMetric();
  void AverageDual();
  bool HasBlownUp(double objective);
  bool IsWorthChecking(double objective);

  std::shared_ptr<const FiniteSum> form_;
  MethodOptions options_;
  uint64_t seed_;
  Averaging averaging_;
  SolverState inherited_;  // Until the first pass.
  Goal goal_;
  Trail trail_;
  Calibration calibration_;
  std::vector<Term> penalty_;
  Vector metric_;
  double load_ = 0;
  double ridge_ = 0;
  double stiffest_ = 0;  // The largest curvature along one variable, in the metric.
  Indices bounded_;      // Variables.
  Array weights_;
  std::optional<Visits> visits_;  // Absent until Prepare.
  // Of the present goal.
  std::optional<double> objective_;
  Vector tally_;
  Vector dual_;
  int64_t passes_ = 0;
  int64_t next_check_ = 0;
};

}  // namespace nadir
