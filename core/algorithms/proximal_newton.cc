#include "core/algorithms/proximal_newton.h"

#include <algorithm>
#include <utility>

#include "core/forms/empty_loss.h"

namespace nadir {

ProximalNewton::ProximalNewton(const Composite& form, NewtonStyle style)
    : form_(form), style_(style), state_(form), keeper_(form, style) {}

void ProximalNewton::MoveTo(const Point& point) {
  if (scores_.size() == 0) {
    empty_loss_ = EmptyLoss(form_);
    earlier_values_ = trend_ = Vector::Zero(form_.size());
  }
  state_.MoveTo(point);
  scores_ = form_.Scores(point);
  loss_ = form_.loss.Value(scores_, &slopes_);
  has_gradient_ = false;
  earlier_lambda_ = lambda_ = 0;
  ForgetSteps();
}

void ProximalNewton::SetCandidates(const Indices& columns) {
  state_.SetCandidates(columns);
  has_gradient_ = false;
}

void ProximalNewton::TakeGradient(const ConstBlockRef& whole) {
  state_.TakeGradient(whole);
  has_gradient_ = true;
  slacks_.reset();
}

void ProximalNewton::SetLambda(double lambda) {
  if (lambda == lambda_) return;
  const double share =
      earlier_lambda_ > lambda_ ? (lambda_ - lambda) / (earlier_lambda_ - lambda_) : 0;
  for (Index s = 0; s < members(); ++s) {
    const Index variable = state_.members()[s];
    trend_[variable] = share * (state_.values()[s] - earlier_values_[variable]);
    earlier_values_[variable] = state_.values()[s];
  }
  earlier_lambda_ = std::exchange(lambda_, lambda);
  ForgetSteps();
}

void ProximalNewton::ForgetSteps() {
  slacks_.reset();
  history_.Clear();
  steps_ = 0;
  headway_ = {};
}

const std::vector<Slack>& ProximalNewton::Slacks() {
  if (!has_gradient_) {
    state_.UpdateGradient(slopes_);
    work_ += form_.design.Entries(state_.candidates());
    has_gradient_ = true;
    slacks_.reset();
  }
  if (!slacks_) slacks_ = state_.Slacks(lambda_);
  return *slacks_;
}

double ProximalNewton::MemberViolation() {
  return LargestViolation(std::span(Slacks()).first(members()));
}

// The certificate first cancels the gradient of the unpenalised variables, which changes the gap in
// proportion.
double ProximalNewton::Gap() {
  if (!form_.penalty.IsConvex(lambda_)) return LargestViolation(Slacks()) / lambda_;
  const double total = objective();
  if (total <= kNegligibleObjective * empty_loss_) return 0;
  std::vector<Slack> penalized;
  penalized.reserve(Slacks().size());
  double flat_gap = 0;
  double flat_violation = 0;
  for (const Slack& slack : Slacks()) {
    if (slack.term.IsFlat()) {
      const double violation = std::abs(slack.term.Violation(slack.value, slack.gradient));
      flat_gap += violation * std::abs(slack.value);
      flat_violation = std::max(flat_violation, violation);
    } else {
      penalized.push_back(slack);
    }
  }
  return (SquaredLossGap(penalized, loss_) + flat_gap + flat_violation * std::sqrt(loss_)) / total;
}

double ProximalNewton::NeededViolation(double gap) {
  if (!form_.penalty.IsConvex(lambda_)) return gap * lambda_ / 2;
  const Shape& shape = form_.penalty.shape();
  const double allowed = gap * objective();
  const double size = state_.values().lpNorm<1>();
  const double by_flat = allowed / (size + std::sqrt(loss_)) / 2;
  if (lambda_ == 0) return by_flat;
  const double l1 = shape.L1(lambda_, 0);
  const double by_l1 = std::min(allowed / size, l1 * std::sqrt(gap));
  const double by_l2 =
      std::sqrt(2 * shape.L2(lambda_) * allowed / static_cast<double>(Slacks().size() + 1));
  const auto flat = std::count_if(Slacks().begin(), Slacks().end(), [](const Slack& slack) {
    return slack.term.IsFlat() && slack.term.lower < slack.term.upper;
  });
  // Every step solves for the intercepts exactly, but not for other unpenalised variables.
  return std::min(std::max(by_l1, by_l2) / 3, flat > form_.outputs() ? by_flat : kInfinity);
}

Vector ProximalNewton::Guess() {
  if (steps_ > 0 || style_ != NewtonStyle::kFastest || !form_.penalty.IsConvex(lambda_)) return {};
  return state_.values() + Gather(trend_, state_.members());
}

bool ProximalNewton::Step(double gap) {
  const double needed = NeededViolation(gap);
  Slacks();
  Index most = form_.size();
  if (style_ == NewtonStyle::kFastest) {
    if (steps_ == 0) state_.Prune(lambda_);
    most = (16 + members() / 2) << std::min<Index>(steps_, 20);
  }
  // A member costs coordinate descent little, so those that are likely to be needed come in early.
  const double reach =
      style_ == NewtonStyle::kFastest && steps_ == 0 && keeper_.UsesSweeps() ? 0.9 : 1;
  const Index admitted = state_.Admit(reach * lambda_, needed, most);
  if (admitted > 0) history_.Clear();
  admitted_ += admitted;
  slacks_.reset();

  std::vector<Term> terms(members());
  for (Index s = 0; s < members(); ++s) terms[s] = Slacks()[s].term;
  const Vector gradient = state_.Gradient();
  const double violation = MemberViolation();
  const bool is_exact = form_.loss.IsQuadratic() && form_.penalty.IsConvex(lambda_);
  const double useful = std::max(needed, violation * (is_exact ? 2e-5 : 0.03));
  // With a quadratic loss the model is exact, so it can go on through many convex stand-ins.
  std::function<double(Index, double)> l1_at;
  if (form_.loss.IsQuadratic() && !is_exact && style_ == NewtonStyle::kFastest) {
    l1_at = [&](Index s, double value) {
      return form_.penalty.At(state_.members()[s], lambda_, value).l1;
    };
  }
  const Vector proposal = keeper_.Minimize(
      {state_.members(), state_.values(), gradient, terms, needed, useful, Guess(), l1_at},
      scores_);

  const double predicted =
      gradient.dot(proposal - state_.values()) + PenaltyOf(proposal) - PenaltyOf(state_.values());
  const double length =
      TryExtrapolation(proposal, terms, predicted) ? 1 : Search(proposal, terms, predicted);
  const auto outputs = static_cast<double>(form_.outputs());
  const double step_work = form_.design.Entries(state_.candidates()) * (outputs + 7) / 4 +
                           60 * static_cast<double>(scores_.size());
  keeper_.Review(length, MemberViolation() / violation, step_work);
  if (++steps_ == 15) keeper_.Sharpen();
  return IsProgressing();
}

bool ProximalNewton::TryPoint(Vector values, const Block& change, double length, double ceiling) {
  trial_scores_ = scores_ + length * change;
  const double loss = form_.loss.Value(trial_scores_, &trial_slopes_);
  if (!(loss + PenaltyOf(values) <= ceiling)) return false;
  state_.SetValues(std::move(values));
  scores_.swap(trial_scores_);
  slopes_.swap(trial_slopes_);
  loss_ = loss;
  has_gradient_ = false;
  return true;
}

double ProximalNewton::Search(const Vector& proposal, std::span<const Term> terms,
                              double predicted) {
  const Vector step = proposal - state_.values();
  const Block change = form_.Scores(state_.members(), step);
  const double before = objective();
  const double ceiling = before + Noise(before);
  double length = 1;
  while (!TryPoint(length == 1 ? proposal : state_.values() + length * step, change, length,
                   ceiling + 1e-4 * length * std::min(predicted, 0.0))) {
    length /= length > 0.1 ? 2 : 8;
    if (length < 1e-16) return 0;
  }
  // A Newton step gains half of what its slope predicts. One that gains nearly all was held back by
  // the Hessian's damping, along nearly dependent columns.
  // With a penalty, the first steps gain as much by dropping members.
  const bool is_damped =
      (lambda_ == 0 || steps_ >= 10) && objective() + Noise(before) < before + 0.9 * predicted;
  if (length < 1 || (form_.penalty.IsConvex(lambda_) && !is_damped)) return length;

  // That or a convex stand-in is too cautious, so go on along the step while the objective falls.
  double room = kInfinity;
  for (Index s = 0; s < step.size(); ++s) {
    if (step[s] == 0) continue;
    if (!terms[s].IsSmoothAt(proposal[s])) return 1;
    room = std::min(room, (terms[s].PieceEnd(proposal[s], step[s]) - proposal[s]) / step[s]);
  }
  while (
      2 * length - 1 < room && length < (is_damped ? 1e9 : 1e3) &&
      TryPoint(state_.values() + length * step, change, length, objective() - Noise(objective()))) {
    length *= 2;
  }
  return length;
}

// Steps converge only linearly with an old Hessian, one without the coupling of outputs, or a
// stand-in for the penalty. Without a penalty, plain steps show better that no minimum exists.
bool ProximalNewton::TryExtrapolation(const Vector& proposal, std::span<const Term> terms,
                                      double predicted) {
  if (style_ != NewtonStyle::kFastest || lambda_ == 0) return false;
  if (form_.penalty.IsConvex(lambda_) && !keeper_.IsInexact()) history_.Clear();
  history_.Add(proposal, proposal - state_.values());
  if (history_.size() < 2) return false;
  Vector values = history_.Extrapolate();
  for (Index s = 0; s < values.size(); ++s) values[s] = terms[s].OnPieceOf(proposal[s], values[s]);
  const Block change = form_.Scores(state_.members(), values - state_.values());
  if (TryPoint(std::move(values), change, 1, objective() + Noise(objective()) + predicted / 4))
    return true;
  history_.Clear();
  return false;
}

bool ProximalNewton::IsProgressing() {
  // Without a penalty, coefficients may be large and cancel. The objective's rounding then is too.
  const double least_gain = lambda_ == 0 ? 1e-11 * objective() : 0;
  const Index idle = headway_.IdleSteps(objective(), Gap(), least_gain);
  if (idle == 2) keeper_.Sharpen();
  return idle < 5 + steps_ / 4;
}

}  // namespace nadir
