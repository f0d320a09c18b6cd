#include "core/stochastic/pass_method.h"

#include "core/types/online_state.h"

namespace nadir {
namespace {

// A guess at the share of a variable's curvature that the other variables do not explain.
constexpr double kUnexplained = 0.1;
// Steps begin to shrink once they have added up to this many over one variable's curvature.
constexpr double kHorizon = 7;

Averaging AveragingNamed(const std::optional<std::string>& name, Averaging otherwise) {
  if (!name) return otherwise;
  if (name == "none") return Averaging::kNone;
  return name == "uniform" ? Averaging::kUniform : Averaging::kWeighted;
}

StepRule RuleOf(const MethodOptions& options) {
  if (!options.step_rule) return options.convexity > 0 ? StepRule::kInverse : StepRule::kDecay;
  if (options.step_rule == "decay") return StepRule::kDecay;
  return options.step_rule == "inverse" ? StepRule::kInverse : StepRule::kConstant;
}

}  // namespace

PassMethod::PassMethod(std::shared_ptr<const FiniteSum> form, const Start& start,
                       Averaging averaging, Index size)
    : form_(std::move(form)),
      options_(start.method),
      seed_(start.seed),
      averaging_(AveragingNamed(options_.averaging, averaging)),
      inherited_(start.state),
      trail_{.point = start.point.Dense(size)},
      weights_(form_->weights() * static_cast<double>((form_->weights() > 0).count())),
      dual_(start.point.dual) {
  const std::span<const double> factor = StoredArray(inherited_, kBatchWeight, 1);
  if (!factor.empty() && factor[0] > 0) weights_ *= factor[0];
}

void PassMethod::Begin(std::span<const Goal> goals) {
  goal_ = goals[0];
  visits_.reset();
  objective_.reset();
  passes_ = next_check_ = 0;
}

StepResult PassMethod::Step() {
  constexpr int kMostRetries = 30;
  if (passes_ == 0) Calibrate();
  for (int retries = 0;; ++retries) {
    if (!visits_) Prepare(trail_);
    const TermSpan terms = visits_->OfPass(trail_.passes);
    tally_.setZero(form_->Linear() && !form_->Linear()->loss.IsSmooth() ? weights_.size() : 0);
    Trail next = Pass(trail_, terms);
    next.visits = trail_.visits + static_cast<double>(terms.size());
    next.passes = trail_.passes + 1;
    const double objective = form_->Objective(next.point, goal_.lambda);
    if (IsGuarded() && retries < kMostRetries && HasBlownUp(objective)) {
      calibration_.caution *= 4;
      visits_.reset();
      continue;
    }
    ++passes_;
    if (std::isfinite(objective)) {
      trail_ = std::move(next);
      AverageDual();
    }
    StepResult result{.objective = objective, .worth_checking = IsWorthChecking(objective)};
    objective_ = objective;
    return result;
  }
}

// Pass k counts as k^2.
void PassMethod::AverageDual() {
  const double kept = std::pow(1 - 1 / static_cast<double>(passes_), 3);
  if (passes_ == 1) dual_.setZero(tally_.size());
  dual_ = kept * dual_ + (1 - kept) / weights_.sum() * tally_;
}

Point PassMethod::point() const {
  Point point = Point::Of(trail_.point);
  point.dual = dual_;
  return point;
}

SolverState PassMethod::state() const {
  return penalty_.empty() ? inherited_ : ToState(trail_, calibration_, goal_.lambda);
}

// Each lambda has a schedule of its own.
void PassMethod::Calibrate() {
  trail_ = {.point = trail_.point, .lag = Vector::Zero(trail_.point.size())};
  if (FromState(std::exchange(inherited_, {}), goal_.lambda, trail_, calibration_)) {
    Vector& squares = calibration_.scales.squares;
    if (squares.minCoeff() == 0)
      squares = (squares.array() > 0).select(squares, form_->Scales().squares);
  } else {
    calibration_ = {penalty_.empty() ? form_->Scales() : calibration_.scales};
  }
  SetMetric();
}

void PassMethod::SetMetric() {
  const SumScales& scales = calibration_.scales;
  const bool is_plain = !IsGuarded() || RuleOf(options_) == StepRule::kInverse;
  penalty_.resize(scales.squares.size());
  metric_.resize(scales.squares.size());
  ridge_ = stiffest_ = 0;
  bounded_.clear();
  for (Index j = 0; j < metric_.size(); ++j) {
    const Term& term = penalty_[j] = form_->PenaltyAt(j, goal_.lambda);
    const double curvature = kUnexplained * scales.bend * scales.squares[j] + term.l2;
    const bool is_fixed = term.lower == term.upper || !std::isnormal(curvature);
    metric_[j] = is_fixed ? 0 : (is_plain ? 1 : 1 / curvature);
    if (std::isfinite(term.lower) || std::isfinite(term.upper)) bounded_.push_back(j);
    stiffest_ = std::max(stiffest_, metric_[j] * (scales.bend * scales.squares[j] + term.l2));
    ridge_ = std::max(ridge_, metric_[j] * term.l2);
  }
  const auto outputs = static_cast<double>(form_->Linear() ? form_->Linear()->loss.outputs() : 1);
  load_ = scales.bend * metric_.dot(scales.squares) / outputs + ridge_;
  if (load_ == 0) load_ = stiffest_ = 1;
}

void PassMethod::Clamp(Vector& x) const {
  for (const Index j : bounded_) x[j] = penalty_[j].Clamp(x[j]);
}

void PassMethod::PlanVisits(const Array& loads, double capacity) {
  visits_.emplace(weights_, loads, IsGuarded() ? capacity : kInfinity,
                  OrderNamed(options_.order, Order::kShuffled), seed_);
}

Schedule PassMethod::MakeSchedule(Index batch, double curvature) const {
  Schedule schedule{.rule = RuleOf(options_),
                    .first = options_.step.value_or(1 / (curvature * calibration_.caution)),
                    .batch = static_cast<double>(batch),
                    .convexity = options_.convexity.value_or(0)};
  schedule.horizon = kHorizon * std::max(curvature, 1 / schedule.first) / stiffest_;
  if (schedule.rule != StepRule::kInverse || schedule.convexity > 0) return schedule;
  // The ridge proves its part of mu. Without one, there is only the guess.
  schedule.convexity = kInfinity;
  for (Index j = 0; j < metric_.size(); ++j) {
    if (metric_[j] == 0) continue;
    const double guess = kUnexplained * calibration_.scales.bend * calibration_.scales.squares[j];
    schedule.convexity = std::min(schedule.convexity, penalty_[j].l2 > 0 ? penalty_[j].l2 : guess);
  }
  return schedule;
}

bool PassMethod::HasBlownUp(double objective) {
  if (objective <= 1.5 * calibration_.scales.loss) return false;
  if (!objective_) objective_ = form_->Objective(trail_.point, goal_.lambda);
  return !(objective <= 1.5 * *objective_);
}

// At a rate of 1 / k^2, what is left to gain is k / 2 times the last gain.
bool PassMethod::IsWorthChecking(double objective) {
  if (options_.epochs || !objective_ || passes_ < next_check_) return false;
  const double left = std::abs(*objective_ - objective) * static_cast<double>(passes_) / 2;
  if (!(left <= goal_.tolerance * objective)) return false;
  next_check_ = passes_ + 1 + passes_ / 4;
  return true;
}

}  // namespace nadir
