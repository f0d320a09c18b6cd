#include "core/assimilation/descent.h"

#include <bit>

#include "core/algorithms/toolbox.h"
#include "core/assimilation/cost_forms.h"

namespace nadir::assimilation {
namespace {

// A part only has to get the end of its run about right, and that converges first. A level stretch
// may also be a slow start, so it is believed early only where the observations are well fitted.
bool HasLevelledOff(std::span<const double> objectives, Index observations) {
  constexpr size_t kPatience = 150;
  constexpr size_t kMostSteps = 1000;
  const size_t steps = objectives.size();
  const size_t span = std::max<size_t>(steps / 3, 3);
  if (steps <= span) return false;
  const double gain = 1 - objectives.back() / objectives[steps - 1 - span];
  const bool is_fitted = 2 * objectives.back() < 1.2 * static_cast<double>(observations);
  return steps == kMostSteps || gain < (is_fitted || steps > kPatience ? 1e-2 : 1e-6);
}

}  // namespace

Descent::Descent(std::string algorithm, Cost& whole, Judge& judge, Indices horizons, Start start,
                 const Monitor& monitor)
    : algorithm_(std::move(algorithm)),
      whole_(whole),
      judge_(judge),
      horizons_(std::move(horizons)),
      start_(std::move(start)),
      monitor_(monitor),
      is_costly_(whole.window().run_work() > 100'000'000),
      best_(judge.last()),
      best_objective_(judge.Certify(best_).objective) {
  std::reverse(horizons_.begin(), horizons_.end());
}

void Descent::Begin(std::span<const Goal> goals) {
  goal_ = goals[0];
  Enter(best_);
}

void Descent::Enter(const Vector& control) {
  inner_.reset();
  part_.reset();
  if (horizons_.empty()) {
    fitted_steps_ = whole_.window().steps();
  } else {
    part_ = std::make_unique<Cost>(whole_.window(), horizons_.back(), whole_.keep());
  }
  Cost& cost = part_ ? *part_ : whole_;
  const bool is_newton = algorithm_ == "newton-cg";
  start_.point = Point::Of(control.head(cost.size()));
  inner_ = MakeFromToolbox(
      algorithm_, CostForms(cost, is_newton ? Curvature::kNewton : Curvature::kGaussNewton),
      start_);
  inner_->Begin({&goal_, 1});
  objectives_.clear();
}

StepResult Descent::Step() {
  constexpr int64_t kCostlyCheckEvery = 5;
  StepResult result = part_ ? StepOnPart() : StepOnWhole();
  // The driver's own checks cannot be interrupted.
  if (is_costly_ && (++steps_ % kCostlyCheckEvery == 0 || result.worth_checking))
    result.certificate = judge_.Certify(point().Dense(whole_.size()));
  return result;
}

StepResult Descent::StepOnPart() {
  const StepResult result = inner_->Step();
  objectives_.push_back(result.objective);
  const bool is_done = result.stalled || !std::isfinite(result.objective) ||
                       HasLevelledOff(objectives_, part_->residuals().size() - part_->size());
  if (!is_done && !std::has_single_bit(objectives_.size())) return {best_objective_};

  const Vector control = whole_.Completed(inner_->point().Dense(part_->size()));
  whole_.MoveTo(control);
  if (whole_.value() < best_objective_) {
    best_ = control;
    best_objective_ = whole_.value();
  }
  if (is_done) {
    fitted_steps_ = horizons_.back();
    horizons_.pop_back();
    Enter(whole_.value() < kInfinity && !horizons_.empty() ? control : best_);
  }
  return {best_objective_};
}

StepResult Descent::StepOnWhole() {
  constexpr Index kMostIdle = 500;
  StepResult result = inner_->Step();
  // Most methods end a step with the gradient at their point, and so with its certificate.
  const double gap = judge_.Given(result.objective, whole_.last_gradient_norm()).gap;
  result.worth_checking |= gap <= goal_.tolerance;
  result.stalled |= headway_.IdleSteps(result.objective, gap) > kMostIdle;
  return result;
}

Point Descent::point() const {
  if (is_costly_ && monitor_.StopReason()) return Point::Of(judge_.last());
  return part_ ? Point::Of(best_) : inner_->point();
}

}  // namespace nadir::assimilation
