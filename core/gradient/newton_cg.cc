// Newton's method with steps by conjugate gradients, more exact as the gradient shrinks.
#include "core/forms/smooth.h"
#include "core/gradient/gradient_methods.h"

namespace nadir {
namespace {

class NewtonCg final : public Algorithm {
 public:
  NewtonCg(std::shared_ptr<const SmoothForm> form, Vector start)
      : form_(std::move(form)), x_(std::move(start)) {}

  void Begin(std::span<const Goal> goals) override {
    goal_ = goals[0];
    first_norm_ = 0;
    idle_steps_ = 0;
  }

  StepResult Step() override {
    Vector gradient;
    const double base = form_->Value(x_, goal_.lambda, &gradient);
    const double norm = gradient.norm();
    if (norm == 0) return {.objective = base, .stalled = true};
    first_norm_ = std::max(first_norm_, norm);
    ConjugateGradient solver(form_->HessianAt(x_, goal_.lambda), -gradient);
    solver.Run(norm * std::min(0.1, std::sqrt(norm / first_norm_)), 10 + 4 * x_.size());

    const double slope = gradient.dot(solver.x());
    for (double length = 1; length > 1e-16; length /= 2) {
      Vector next = x_ + length * solver.x();
      const double value = form_->Value(next, goal_.lambda, nullptr);
      if (!(value <= base + 1e-4 * length * slope + 1e-14 * std::abs(base))) continue;
      x_ = std::move(next);
      idle_steps_ = value < base ? 0 : idle_steps_ + 1;
      return {.objective = value,
              .worth_checking = -slope <= goal_.tolerance * std::abs(base),
              .stalled = idle_steps_ > 3};
    }
    return {.objective = base, .stalled = true};
  }

  Point point() const override { return Point::Of(x_); }

 private:
  std::shared_ptr<const SmoothForm> form_;
  Vector x_;
  Goal goal_;
  double first_norm_ = 0;
  int idle_steps_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeNewtonCg(const Forms& forms, const Start& start) {
  return std::make_unique<NewtonCg>(forms.Smooth(), start.point.Dense(forms.size()));
}

}  // namespace nadir
