// Solves on a small set of candidate columns, for this lambda and then for the next few. One pass
// over all columns certifies those solutions, and its gradient picks the next candidates.
#include <algorithm>
#include <deque>

#include "core/algorithms/algorithms.h"
#include "core/algorithms/proximal_newton.h"
#include "core/forms/certifier.h"

namespace nadir {
namespace {

class WorkingSet final : public Algorithm {
 public:
  WorkingSet(const Composite& form, Start start, NewtonStyle style)
      : form_(form),
        is_selective_(style == NewtonStyle::kFastest),
        certifier_(form),
        newton_(form, style),
        held_(std::move(start.point)),
        start_gradient_(std::move(start.gradient)),
        batch_(is_selective_ ? certifier_.BatchSize() : 1),
        pass_work_(form.design.Entries(Consecutive(form.design.columns()))) {}

  void Begin(std::span<const Goal> goals) override {
    goals_ = goals;
    is_new_goal_ = true;
    margin_ = kUsualMargin;
    while (!ahead_.empty() && ahead_.front().first.lambda != goals[0].lambda) ahead_.pop_front();
  }

  StepResult Step() override {
    if (!ahead_.empty()) return TakeSolvedAhead();
    if (is_new_goal_) TurnToGoal();
    held_.reset();
    const double target = margin_ * goals_[0].tolerance;
    const bool is_forced = margin_ < kUsualMargin;
    const bool is_progressing = (newton_.Gap() <= target && !is_forced) || newton_.Step(target);
    const double estimate = newton_.Gap();
    const bool goes_on = is_progressing && estimate > target;
    if (goes_on && !IsLookDue(estimate)) return {.objective = newton_.objective()};

    const Certificate certificate = SolveAheadAndCheck(goes_on ? 1 : batch_);
    far_gap_ = certificate.gap > 2 * estimate ? certificate.gap : 0;
    StepResult result{.objective = certificate.objective, .certificate = certificate};
    if (!goes_on && !certificate.Meets(goals_[0].tolerance) &&
        newton_.Gap() <= std::max(target, 2 * estimate)) {
      // No new candidate explains the failure, so the estimate was too kind.
      margin_ /= 10;
      result.stalled = !is_progressing;
    }
    return result;
  }

  Point point() const override { return held_ ? *held_ : newton_.point(); }

 private:
  // The estimated gap is brought this far within the tolerance.
  static constexpr double kUsualMargin = 0.7;

  // Steps that are exact on too few candidates are wasted. So where some may be missing, all
  // columns are looked at on the way, once the steps have cost as much as that.
  bool IsLookDue(double estimate) const {
    return estimate <= far_gap_ / 10 && Selects(goals_[0].lambda) &&
           newton_.work() - checked_work_ >= pass_work_ / 2;
  }

  StepResult TakeSolvedAhead() {
    auto [claim, certificate] = std::move(ahead_.front());
    ahead_.pop_front();
    held_ = std::move(claim.point);
    return {.objective = certificate.objective, .certificate = certificate};
  }

  void TurnToGoal() {
    const double lambda = goals_[0].lambda;
    if (!has_started_) {
      newton_.MoveTo(*held_);
      has_started_ = true;
      if (start_gradient_.size() == 0 && Selects(lambda)) start_gradient_ = form_.Gradient(*held_);
      ChooseCandidates(
          start_gradient_.reshaped(start_gradient_.size() / form_.outputs(), form_.outputs()),
          lambda);
      start_gradient_ = Vector();
    } else if (!Selects(lambda)) {
      ChooseCandidates(Block(), lambda);
    }
    far_gap_ = lambda < 0.75 * newton_.lambda() ? 1 : 0;
    newton_.SetLambda(lambda);
    is_new_goal_ = false;
  }

  // Returns the certificate of the present point, which it leaves in held_.
  Certificate SolveAheadAndCheck(Index most) {
    held_ = newton_.point();
    std::vector<Claim> claims = {{*held_, goals_[0].lambda}};
    while (std::ssize(claims) < std::min(most, std::ssize(goals_)) && margin_ == kUsualMargin &&
           newton_.work() - checked_work_ < 8 * pass_work_ && newton_.admitted() < spent_at_ &&
           SolveOnCandidates(goals_[claims.size()])) {
      claims.push_back({newton_.point(), goals_[claims.size()].lambda});
    }
    Block gradients;
    const std::vector<Certificate> certificates = certifier_.Certify(claims, &gradients);
    const Index count = std::ssize(claims);
    Index passed = 0;
    while (passed < count && certificates[passed].Meets(goals_[passed].tolerance)) ++passed;

    // The work goes on from the first claim that failed, or else from the last.
    const Index next = std::min(passed, count - 1);
    if (newton_.lambda() != claims[next].lambda) {
      newton_.MoveTo(claims[next].point);
      newton_.SetLambda(claims[next].lambda);
    }
    if (Selects(claims.back().lambda)) {
      ChooseCandidates(gradients.rightCols((count - next) * form_.outputs()), claims.back().lambda);
      // That of a claim that passed is near enough to the true one to start the next lambda with.
      if (passed == count) newton_.TakeGradient(gradients.rightCols(form_.outputs()));
    }
    if (is_selective_)
      batch_ =
          std::clamp<Index>(passed == count ? 2 * batch_ : passed + 2, 1, certifier_.BatchSize());
    for (Index b = 1; b < passed; ++b) ahead_.emplace_back(std::move(claims[b]), certificates[b]);
    checked_work_ = newton_.work();
    return certificates[0];
  }

  bool SolveOnCandidates(const Goal& goal) {
    constexpr int kMostSteps = 50;
    if (!Selects(goal.lambda)) return false;
    newton_.SetLambda(goal.lambda);
    const double target = kUsualMargin * goal.tolerance;
    for (int step = 0; newton_.Gap() > target; ++step) {
      if (step == kMostSteps || !newton_.Step(target)) return false;
    }
    return true;
  }

  bool Selects(double lambda) const {
    return is_selective_ && form_.penalty.shape().L1(lambda, 0) > 0;
  }

  // The unpenalised columns, and those that any column of `gradients` pulls hardest.
  void ChooseCandidates(const ConstBlockRef& gradients, double lambda) {
    const Penalty& penalty = form_.penalty;
    const Index width = form_.design.columns();
    const bool selects = Selects(lambda);
    Vector pulls = Vector::Zero(width);
    for (Index v = 0; selects && v < gradients.cols(); ++v) {
      pulls = pulls.cwiseMax(penalty.Pulls(gradients.col(v)));
    }
    const Index members = newton_.members();
    const Index spare = members / 2 + std::clamp<Index>(width / 8, 100, 1000) + width / 64;
    const Index wanted = members + (form_.design.IsSparse() ? spare / 2 : spare);
    spent_at_ = wanted < width ? newton_.admitted() + spare / 4 : std::numeric_limits<Index>::max();
    const double threshold = selects && wanted < width ? Largest(pulls, wanted) : -1;
    Indices columns;
    Index ties = 0;
    for (Index j = 0; j < width; ++j) {
      const bool is_chosen = pulls[j] >= threshold && (pulls[j] > threshold || ties++ < wanted);
      if ((is_chosen || !penalty.IsPenalized(j)) && !penalty.IsPinned(j)) columns.push_back(j);
    }
    newton_.SetCandidates(columns);
  }

  // A value with about `rank` above it, judged from a sample.
  static double Largest(const Vector& values, Index rank) {
    const Index stride = rank / 128 | 1;
    std::vector<double> sample;
    for (Index j = 0; j < values.size(); j += stride) sample.push_back(values[j]);
    std::nth_element(sample.begin(), sample.begin() + rank / stride, sample.end(), std::greater());
    return sample[rank / stride];
  }

  Composite form_;
  bool is_selective_;
  Certifier certifier_;
  ProximalNewton newton_;
  std::optional<Point> held_;  // The present point, while newton_ is elsewhere.
  Vector start_gradient_;
  bool has_started_ = false;

  std::span<const Goal> goals_;
  bool is_new_goal_ = false;
  double margin_ = kUsualMargin;
  double far_gap_ = 0;  // The last gap, if missing candidates may explain it.
  std::deque<std::pair<Claim, Certificate>> ahead_;

  Index batch_;
  double pass_work_;
  double checked_work_ = 0;
  // Once so many variables have been admitted, the next lambda probably needs other candidates.
  Index spent_at_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeWorkingSet(const Composite& form, Start start, NewtonStyle style) {
  return std::make_unique<WorkingSet>(form, std::move(start), style);
}

}  // namespace nadir
