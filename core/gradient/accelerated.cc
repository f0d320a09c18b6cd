// Proximal gradient steps x <- prox(y - a grad f(y)) from a point y that looks ahead of x.
//
//   ista      y = x
//   fista     y = x + b (x - x_before), with Nesterov's b for q = 0 (Beck and Teboulle)
//   nesterov  the same on a smooth function, with a = 1 / L and q = mu / L
//
// The momentum starts again whenever it points uphill (O'Donoghue and Candes).
#include "core/algorithms/headway.h"
#include "core/gradient/curvatures.h"
#include "core/gradient/gradient_methods.h"
#include "core/gradient/settling.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/momentum.h"

namespace nadir {
namespace {

// The whole of a smooth function as the smooth part, beside a penalty of 0.
class Unpenalized final : public ProximalForm {
 public:
  Unpenalized(const SmoothForm& form, double lambda) : form_(form), lambda_(lambda) {}

  double SmoothValue(const Vector& x, Vector* gradient) const override {
    return form_.Value(x, lambda_, gradient);
  }
  Site SiteOf(Vector x) const override { return form_.SiteOf(std::move(x)); }
  double SmoothValueAt(const Site& site, Vector* gradient) const override {
    return form_.ValueAt(site, lambda_, gradient);
  }
  double PenaltyValue(const Vector& /*x*/, double /*lambda*/) const override { return 0; }
  Vector Prox(const Vector& v, double /*step*/, double /*lambda*/,
              const Vector& /*anchor*/) const override {
    return v;
  }

 private:
  const SmoothForm& form_;
  double lambda_;
};

class Accelerated final : public Algorithm {
 public:
  // One of the two forms is null.
  Accelerated(std::shared_ptr<const ProximalForm> form, std::shared_ptr<const SmoothForm> smooth,
              Vector start, const MethodOptions& method, bool has_momentum)
      : smooth_(std::move(smooth)),
        form_(std::move(form)),
        method_(method),
        has_momentum_(has_momentum),
        backtracks_(method.step_rule ? method.step_rule == "backtracking"
                                     : !smooth_ && !method.step && !method.lipschitz),
        curvatures_(method),
        x_{std::move(start)},
        step_(GivenStep(method).value_or(0)) {}

  void Begin(std::span<const Goal> goals) override {
    lambda_ = goals[0].lambda;
    if (smooth_) form_ = std::make_shared<Unpenalized>(*smooth_, lambda_);
    settling_ = Settling(goals[0].tolerance);
    curvatures_ = Curvatures(method_);
    momentum_.Restart();
    ahead_.reset();
  }

  StepResult Step() override {
    if (!ahead_) ahead_ = x_ = form_->SiteOf(x_.x);
    Iterate base{*ahead_};
    base.value = form_->SmoothValueAt(base.site, &base.gradient);
    if (!std::isfinite(base.value) && !MayDiverge()) {
      momentum_.Restart();
      base.value = form_->SmoothValueAt(base.site = x_, &base.gradient);
    }
    ChooseStep(base);
    const std::optional<Iterate> next = StepFrom(base);
    if (!next) return {.objective = base.value, .stalled = true};

    const Vector& x = next->site.x;
    const bool is_fixed = x == x_.x && base.site.x == x_.x;
    if (!method_.no_restart && (base.site.x - x).dot(x - x_.x) > 0) momentum_.Restart();
    ahead_ = has_momentum_
                 ? next->site.Beyond(x_, momentum_.Next(smooth_ ? curvatures_.Ratio() : 0))
                 : next->site;
    x_ = next->site;
    StepResult result = settling_.After(next->value + form_->PenaltyValue(x, lambda_));
    // At a kink the gap follows the point, which settles long after the objective.
    result.stalled = is_fixed || (smooth_ && result.stalled);
    return result;
  }

  Point point() const override { return Point::Of(x_.x); }
  bool MayDiverge() const override { return !backtracks_ && curvatures_.IsLargestGiven(); }

 private:
  void ChooseStep(const Iterate& base) {
    if (smooth_) {
      curvatures_.Update(*smooth_, lambda_, base);
      step_ = 1 / curvatures_.largest();
    } else if (step_ == 0) {
      step_ = 1 / ProbeCurvature(base);
    }
  }

  // From differences of gradients: L, or for backtracking just the curvature along the gradient.
  double ProbeCurvature(const Iterate& base) const {
    const double reach =
        1e-6 * std::max(base.site.x.norm(), std::abs(base.value) / base.gradient.norm());
    const LinearMap hessian = [&](const Vector& direction) -> Vector {
      const double length = reach / direction.norm();
      Vector gradient;
      form_->SmoothValue(base.site.x + length * direction, &gradient);
      return (gradient - base.gradient) / length;
    };
    const double curvature = backtracks_ ? hessian(base.gradient).norm() / base.gradient.norm()
                                         : LargestEigenvalue(hessian, base.gradient.size());
    return std::isnormal(curvature) ? curvature : 1;
  }

  // Halves a step of our own choosing until f lies under the quadratic that the step stands for.
  std::optional<Iterate> StepFrom(const Iterate& base) {
    const double noise = Noise(base.value);
    for (; step_ > 0; step_ /= 2, curvatures_.Raise()) {
      CheckInterrupt();
      Iterate next{
          form_->SiteOf(form_->Prox(base.site.x - step_ * base.gradient, step_, lambda_, x_.x))};
      next.value = form_->SmoothValueAt(next.site, nullptr);
      const Vector move = next.site.x - base.site.x;
      const double bend = move.squaredNorm() / (2 * step_);
      const double ceiling = base.value + base.gradient.dot(move) + bend + noise;
      if (!MayDiverge() && !(std::isfinite(ceiling) && next.value <= ceiling)) continue;
      // A longer step is tried only where the test above can tell whether it is safe.
      if (backtracks_ && bend > 1e4 * noise) step_ *= 1.05;
      return next;
    }
    return std::nullopt;
  }

  std::shared_ptr<const SmoothForm> smooth_;
  std::shared_ptr<const ProximalForm> form_;
  MethodOptions method_;
  bool has_momentum_;
  bool backtracks_;
  Curvatures curvatures_;
  Settling settling_;
  Site x_;
  std::optional<Site> ahead_;
  double lambda_ = 0;
  Momentum momentum_;
  double step_;  // 0 until it is chosen.
};

}  // namespace

std::unique_ptr<Algorithm> MakeIsta(const Forms& forms, const Start& start) {
  return std::make_unique<Accelerated>(forms.Proximal(), nullptr, start.point.Dense(forms.size()),
                                       start.method, /*has_momentum=*/false);
}

std::unique_ptr<Algorithm> MakeFista(const Forms& forms, const Start& start) {
  return std::make_unique<Accelerated>(forms.Proximal(), nullptr, start.point.Dense(forms.size()),
                                       start.method, /*has_momentum=*/true);
}

std::unique_ptr<Algorithm> MakeNesterov(const Forms& forms, const Start& start) {
  return std::make_unique<Accelerated>(nullptr, forms.Smooth(), start.point.Dense(forms.size()),
                                       start.method, /*has_momentum=*/true);
}

}  // namespace nadir
