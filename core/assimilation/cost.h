// The objective as |r|^2 / 2, a function of the control (v, w_1, ..., w_K):
//
//   x_0 = background + L v        x_k = keep M(x_{k-1}) + model_sigma w_k
//   r = (v,  (x_k - M(x_{k-1})) / model_sigma,  (x_step[index] - value) / sigma)
//
// An exact model has no w. With keep = 1 the control is itself the first part of r, so the Hessian
// of a linear model is at least I: this is the preconditioning by the background. A keep below 1
// describes the same trajectories in a way that damps a chaotic model's growth.
#pragma once

#include <functional>

#include "core/assimilation/tape.h"
#include "core/assimilation/window.h"

namespace nadir::assimilation {

// It stands at one control, and keeps what it has computed there. Runs are interruptible.
class Cost {
 public:
  using Visit = std::function<void(Index step, ConstStateRef x)>;

  // Of the window's first `steps` steps. The control of fewer steps is the head of that of more.
  Cost(const Window& window, Index steps, double keep, double whole_tape_bytes = kWholeTapeBytes);

  const Window& window() const { return window_; }
  double keep() const { return keep_; }
  Index size() const { return size_; }

  // Runs the model, unless it stands there already and no `visit` wants to see the states.
  void MoveTo(const Vector& control, const Visit& visit = nullptr);
  // Infinite where the run overflows.
  double value() const { return value_; }
  const Vector& residuals() const { return residuals_; }
  const Vector& Gradient();
  // Of the last gradient, wherever that was.
  double last_gradient_norm() const { return last_gradient_norm_; }

  // With the Jacobian of the residuals.
  Vector Times(const Vector& direction);
  Vector TransposeTimes(const Vector& weights);

  // The control that starts with `head`, after which the model makes no error.
  Vector Completed(const Vector& head);
  // The same, for a run that passes through `states`, one after another from step 0.
  Vector Through(std::span<const double> states);

 private:
  // Also writes the model's error, in sigmas, to `error` unless that is null.
  void Advance(Index step, ConstStateRef x, StateRef next, double* error);
  ConstStateRef StateAt(Index step);
  Vector Start(const Vector& control) const;
  void Pace();

  const Window& window_;
  Index variables_;
  Index steps_;
  Index size_;
  double keep_;
  double leak_;  // (1 - keep) / model_sigma.
  Tape tape_;
  Index work_ = 0;

  Vector control_;
  bool is_current_ = false;
  double value_ = kInfinity;
  Vector residuals_;
  Vector gradient_;  // Empty until it is asked for.
  double last_gradient_norm_ = kInfinity;
};

}  // namespace nadir::assimilation
