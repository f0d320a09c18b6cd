// Proximal Newton steps on the candidate columns of a Composite with a smooth loss. A nonconvex
// penalty is replaced, at each step, by the convex one that touches it from above.
#pragma once

#include "core/algorithms/headway.h"
#include "core/algorithms/model_keeper.h"
#include "core/algorithms/restriction.h"
#include "core/linalg/anderson.h"

namespace nadir {

class ProximalNewton {
 public:
  // No work is done before MoveTo, which comes first.
  ProximalNewton(const Composite& form, NewtonStyle style);

  // Sets lambda to 0.
  void MoveTo(const Point& point);
  void SetCandidates(const Indices& columns);
  // Saves computing the gradient on new candidates. `whole` has a column for each output.
  void TakeGradient(const ConstBlockRef& whole);
  void SetLambda(double lambda);

  // An estimate of the certificate's gap, were the candidates the only columns.
  double Gap();
  // Aims at that gap. Returns false once steps have stopped making progress. Interruptible.
  bool Step(double gap);

  double lambda() const { return lambda_; }
  Point point() const { return state_.point(); }
  double objective() const { return loss_ + PenaltyOf(state_.values()); }
  Index members() const { return std::ssize(state_.members()); }
  // How many variables have ever become members.
  Index admitted() const { return admitted_; }
  // The entries of the data that the steps have read.
  double work() const { return work_; }

 private:
  double PenaltyOf(const Vector& values) const {
    return form_.penalty.Value(state_.members(), values, lambda_);
  }
  void ForgetSteps();
  // Brings the gradient and the slacks up to date.
  const std::vector<Slack>& Slacks();
  // The violation that gives about that gap.
  double NeededViolation(double gap);
  double MemberViolation();
  Vector Guess();

  // Moves to `values`, whose scores differ by length * change, if its objective is under `ceiling`.
  bool TryPoint(Vector values, const Block& change, double length, double ceiling);
  // Returns the length taken, 0 if none lowers the objective.
  double Search(const Vector& proposal, std::span<const Term> terms, double predicted);
  bool TryExtrapolation(const Vector& proposal, std::span<const Term> terms, double predicted);
  bool IsProgressing();

  Composite form_;
  NewtonStyle style_;
  Restriction state_;
  ModelKeeper keeper_;
  Anderson history_{5};
  double lambda_ = 0;
  double empty_loss_ = 0;

  Block scores_;
  Block slopes_;
  Block trial_scores_;  // Work space.
  Block trial_slopes_;
  double loss_ = 0;
  bool has_gradient_ = false;
  std::optional<std::vector<Slack>> slacks_;

  // The solution at the lambda before the last, dense, from which the path is extrapolated.
  Vector earlier_values_;
  double earlier_lambda_ = 0;
  Vector trend_;  // Dense: the change that the path suggests for this lambda.

  // Since lambda was set.
  Index steps_ = 0;
  Headway headway_;
  double work_ = 0;
  Index admitted_ = 0;
};

}  // namespace nadir
