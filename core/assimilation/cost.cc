#include "core/assimilation/cost.h"

#include "core/linalg/interrupt.h"

namespace nadir::assimilation {

Cost::Cost(const Window& window, Index steps, double keep, double whole_tape_bytes)
    : window_(window),
      variables_(window.variables()),
      steps_(steps),
      size_(variables_ * (window.IsWeak() ? steps + 1 : 1)),
      keep_(keep),
      leak_(window.IsWeak() ? (1 - keep) / window.model_sigma : 0),
      tape_(variables_, steps, !window.dynamics().IsLinear(), whole_tape_bytes),
      residuals_(size_ + window.starts[steps + 1]) {}

void Cost::MoveTo(const Vector& control, const Visit& visit) {
  if (is_current_ && !visit && control == control_) return;
  is_current_ = false;
  control_ = control;
  gradient_.resize(0);
  residuals_.head(variables_) = control.head(variables_);
  const Reading* rows = window_.readings.rows.data();
  double* misfits = residuals_.data() + size_;
  double* x = (tape_.Record(0) = Start(control)).data();
  for (Index step = 0;; ++step) {
    for (Index i = window_.starts[step], end = window_.starts[step + 1]; i < end; ++i)
      misfits[i] = (x[rows[i].index] - rows[i].value) * rows[i].weight;
    if (visit) visit(step, {x, variables_});
    if (step == steps_) break;
    StateRef next = tape_.Record(step + 1);
    Advance(step, {x, variables_}, next,
            window_.IsWeak() ? &residuals_[(step + 1) * variables_] : nullptr);
    x = next.data();
  }
  value_ = residuals_.squaredNorm() / 2;
  // An overflow counts even where no observation sees it.
  if (std::isnan(value_ + (0 * ConstStateRef(x, variables_)).sum())) value_ = kInfinity;
  is_current_ = true;
}

const Vector& Cost::Gradient() {
  if (gradient_.size() == 0) {
    gradient_ = value_ < kInfinity ? TransposeTimes(residuals_) : Vector::Constant(size_, NAN);
  }
  last_gradient_norm_ = gradient_.norm();
  return gradient_;
}

Vector Cost::Times(const Vector& direction) {
  Vector product(residuals_.size());
  product.head(size_) = direction;
  const Reading* rows = window_.readings.rows.data();
  Vector change = window_.covariance.RootTimes(direction.head(variables_));
  Vector next(variables_);
  for (Index step = 0;; ++step) {
    for (Index i = window_.starts[step], end = window_.starts[step + 1]; i < end; ++i)
      product[size_ + i] = change[rows[i].index] * rows[i].weight;
    if (step == steps_) return product;
    Pace();
    window_.dynamics().Tangent(step, SpanOf(StateAt(step)), SpanOf(change), SpanOf(next));
    if (window_.IsWeak()) {
      auto error = product.segment((step + 1) * variables_, variables_);
      change = keep_ * next + window_.model_sigma * error;
      error -= leak_ * next;
    } else {
      change.swap(next);
    }
  }
}

Vector Cost::TransposeTimes(const Vector& weights) {
  Vector product = weights.head(size_);
  const Reading* rows = window_.readings.rows.data();
  Vector pull = Vector::Zero(variables_);
  Vector earlier(variables_);
  for (Index step = steps_;; --step) {
    for (Index i = window_.starts[step], end = window_.starts[step + 1]; i < end; ++i)
      pull[rows[i].index] += weights[size_ + i] * rows[i].weight;
    if (step == 0) break;
    if (window_.IsWeak()) {
      product.segment(step * variables_, variables_) += window_.model_sigma * pull;
      pull = keep_ * pull - leak_ * weights.segment(step * variables_, variables_);
    }
    Pace();
    window_.dynamics().Adjoint(step - 1, SpanOf(StateAt(step - 1)), SpanOf(pull), SpanOf(earlier));
    pull.swap(earlier);
  }
  product.head(variables_) += window_.covariance.RootTransposeTimes(pull);
  return product;
}

Vector Cost::Completed(const Vector& head) {
  Vector control = Vector::Zero(size_);
  control.head(head.size()) = head;
  if (leak_ == 0 || head.size() == size_) return control;
  Vector x = Start(control);
  Vector next(variables_);
  for (Index step = 0; step < steps_; ++step) {
    Pace();
    window_.dynamics().Step(step, SpanOf(x), SpanOf(next));
    auto w = control.segment((step + 1) * variables_, variables_);
    if ((step + 1) * variables_ >= head.size()) w = leak_ * next;
    x = keep_ * next + window_.model_sigma * w;
  }
  return control;
}

Vector Cost::Through(std::span<const double> states) {
  const auto state = [&](Index step) { return states.subspan(step * variables_, variables_); };
  Vector head(std::min(size_, std::ssize(states)));
  head.head(variables_) =
      window_.covariance.SolveRoot(AsVector(state(0)) - AsVector(window_.system.background));
  for (Index step = 1; step * variables_ < head.size(); ++step) {
    Pace();
    auto w = head.segment(step * variables_, variables_);
    window_.dynamics().Step(step - 1, state(step - 1), SpanOf(w));
    w = (AsVector(state(step)) - keep_ * w) / window_.model_sigma;
  }
  return Completed(head);
}

void Cost::Advance(Index step, ConstStateRef x, StateRef next, double* error) {
  Pace();
  window_.dynamics().Step(step, SpanOf(x), SpanOf(next));
  if (!window_.IsWeak()) return;
  const auto w = control_.segment((step + 1) * variables_, variables_);
  if (error != nullptr) StateRef(error, variables_) = w - leak_ * next;
  next = keep_ * next + window_.model_sigma * w;
}

ConstStateRef Cost::StateAt(Index step) {
  return tape_.Read(
      step, [this](Index k, ConstStateRef x, StateRef next) { Advance(k, x, next, nullptr); });
}

Vector Cost::Start(const Vector& control) const {
  return AsVector(window_.system.background) +
         window_.covariance.RootTimes(control.head(variables_));
}

// Reading the clock would cost as much as a small model's step.
void Cost::Pace() {
  constexpr Index kWorkBetweenChecks = 400;
  if ((work_ += variables_) < kWorkBetweenChecks) return;
  work_ = 0;
  CheckInterrupt();
}

}  // namespace nadir::assimilation
