// Conjugate gradients on a quadratic, restarted from the true gradient when the recurrence is
// spent.
#include "core/forms/smooth.h"
#include "core/gradient/gradient_methods.h"

namespace nadir {
namespace {

class QuadraticCg final : public Algorithm {
 public:
  QuadraticCg(std::shared_ptr<const SmoothForm> form, Vector start)
      : form_(std::move(form)), base_(std::move(start)) {}

  void Begin(std::span<const Goal> goals) override {
    Rebase();
    lambda_ = goals[0].lambda;
    base_value_ = kInfinity;
  }

  StepResult Step() override {
    if (!solver_) {
      const double value = form_->Value(base_, lambda_, &gradient_);
      if (!(value < base_value_)) return {.objective = value, .stalled = true};
      base_value_ = value;
      solver_.emplace(form_->HessianAt(base_, lambda_), -gradient_);
    }
    const bool is_spent =
        !solver_->Step() || solver_->residual().norm() <= 1e-10 * gradient_.norm();
    // With r = -g - H d, f(base + d) = f(base) + (g - r)'d / 2.
    const double value = base_value_ + (gradient_ - solver_->residual()).dot(solver_->x()) / 2;
    if (is_spent) Rebase();
    return {.objective = value, .worth_checking = is_spent};
  }

  Point point() const override { return Point::Of(solver_ ? base_ + solver_->x() : base_); }

 private:
  void Rebase() {
    if (solver_) base_ += solver_->x();
    solver_.reset();
  }

  std::shared_ptr<const SmoothForm> form_;
  double lambda_ = 0;
  Vector base_;
  double base_value_ = kInfinity;
  Vector gradient_;  // At the base.
  std::optional<ConjugateGradient> solver_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeConjugateGradient(const Forms& forms, const Start& start) {
  return std::make_unique<QuadraticCg>(forms.Smooth(), start.point.Dense(forms.size()));
}

}  // namespace nadir
