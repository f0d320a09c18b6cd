// Alternating linearization (Goldfarb, Ma and Scheinberg):
//
//   x  = argmin f(x) + g'(y) x + rho |x - y|^2 / 2
//   y+ = argmin g(y) + f'(x) y + rho |y - x|^2 / 2
//
// Each minimum gives the gradient of its own part without reading the data, and in those terms the
// two are a step of symmetric ADMM. Where g has kinks, its linearisation can mislead. The first
// half is then skipped, so that x = y, whenever y+ falls short of what that is sure to gain. Down
// to rounding, the objective never rises and its error is at most of order 1 / k, whatever rho is.
#include "core/algorithms/headway.h"
#include "core/linalg/interrupt.h"
#include "core/splitting/alternation.h"
#include "core/splitting/splitting_methods.h"

namespace nadir {
namespace {

class AlternatingLinearization final : public Alternation {
 public:
  AlternatingLinearization(const std::shared_ptr<SplitForm>& form, const Start& start)
      : Alternation(form, start, Variant::kSymmetric), curvature_(form->NaturalRho()) {}

  void Begin(std::span<const Goal> goals) override {
    Alternation::Begin(goals);
    Damp(false);
  }

 private:
  double Accept(PrimalDual& next) override {
    if (form().IsSecondSmooth(lambda())) {
      gradient_.resize(0);
      return Alternation::Accept(next);
    }
    const Vector& y = answer().primal;
    if (gradient_.size() == 0) value_ = form().FirstValue(y, &gradient_);
    const double noise = Noise(value_);
    Vector gradient;
    double value = form().FirstValue(next.primal, &gradient);
    double penalty = form().SecondValue(next.primal, lambda());
    bool has_skipped = false;
    for (;; curvature_ *= 2) {
      CheckInterrupt();
      const Vector target = y - gradient_ / curvature_;
      const Vector skip = form().SecondProx(target, Array::Constant(1, curvature_), lambda());
      const double bend = curvature_ * (skip - y).squaredNorm() / 2;
      const double promise = value_ + gradient_.dot(skip - y) + bend + noise;
      const double skip_penalty = form().SecondValue(skip, lambda());
      // So near the optimum, values cannot tell which step is better, and damping stands in.
      const bool is_blind = bend <= 100 * noise;
      Damp(is_blind);
      if (!has_skipped && (is_blind || value + penalty <= promise + skip_penalty)) break;
      has_skipped = true;
      next = {skip, curvature_ * (target - skip)};
      value = form().FirstValue(skip, &gradient);
      penalty = skip_penalty;
      if (value > promise && bend > 0) continue;
      // A longer step is tried only where the test above can tell whether it is safe.
      if (bend > 1e4 * noise) curvature_ *= 0.9;
      break;
    }
    // Skips in a row show that the steps are too long for g's linearisation.
    skips_ = has_skipped ? skips_ + 1 : 0;
    if (skips_ >= 2 && penalties().rho()[0] < curvature_) {
      penalties().Scale(2);
      skips_ = 0;
    }
    value_ = value;
    gradient_ = std::move(gradient);
    return value + penalty;
  }

  double curvature_;  // The rho of a skipping step, found by backtracking.
  int skips_ = 0;
  double value_ = 0;  // f(y).
  Vector gradient_;   // f'(y), or empty.
};

}  // namespace

std::unique_ptr<Algorithm> MakeAlternatingLinearization(const Forms& forms, const Start& start) {
  return std::make_unique<AlternatingLinearization>(forms.SmoothSplit(), start);
}

}  // namespace nadir
