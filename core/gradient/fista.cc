// FISTA (Beck and Teboulle), with backtracking, and with the momentum dropped whenever it points
// uphill (O'Donoghue and Candes).
#include "core/forms/smooth.h"
#include "core/gradient/gradient_methods.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

class Fista final : public Algorithm {
 public:
  Fista(std::shared_ptr<const ProximalForm> form, Vector start)
      : form_(std::move(form)), x_(std::move(start)) {}

  void Begin(std::span<const Goal> goals) override {
    lambda_ = goals[0].lambda;
    lookahead_ = x_;
    momentum_ = 1;
  }

  StepResult Step() override {
    Vector gradient;
    const double base = form_->SmoothValue(lookahead_, &gradient);
    const double noise = 1e-14 * std::abs(base);
    Vector next;
    double value = 0;
    double bend = 0;
    for (;; step_ /= 2) {
      CheckInterrupt();
      if (step_ == 0) return {.objective = base, .stalled = true};
      next = form_->Prox(lookahead_ - step_ * gradient, step_, lambda_, x_);
      value = form_->SmoothValue(next, nullptr);
      bend = (next - lookahead_).squaredNorm() / (2 * step_);
      if (value <= base + gradient.dot(next - lookahead_) + bend + noise) break;
    }
    // A longer step is tried only where the test above can tell whether it is safe.
    if (bend > 1e4 * noise) step_ *= 1.05;

    const bool stalled = next == x_ && lookahead_ == x_;
    if ((lookahead_ - next).dot(next - x_) > 0) momentum_ = 1;
    const double momentum = (1 + std::sqrt(1 + 4 * momentum_ * momentum_)) / 2;
    lookahead_ = next + (momentum_ - 1) / momentum * (next - x_);
    momentum_ = momentum;
    x_ = std::move(next);
    return {.objective = value + form_->PenaltyValue(x_, lambda_), .stalled = stalled};
  }

  Point point() const override { return Point::Of(x_); }

 private:
  std::shared_ptr<const ProximalForm> form_;
  Vector x_;
  Vector lookahead_;
  double lambda_ = 0;
  double momentum_ = 1;
  double step_ = 1;
};

}  // namespace

std::unique_ptr<Algorithm> MakeFista(const Forms& forms, const Start& start) {
  return std::make_unique<Fista>(forms.Proximal(), start.point.Dense(forms.size()));
}

}  // namespace nadir
