// Steepest descent: x <- x - a grad f(x), with a = 2 / (mu + L) or from a line search.
#include "core/gradient/curvatures.h"
#include "core/gradient/gradient_methods.h"
#include "core/gradient/smooth_method.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

class ConstantDescent final : public SmoothMethod {
 public:
  ConstantDescent(const Forms& forms, const Start& start)
      : SmoothMethod(forms.Smooth(), start.point.Dense(forms.size())),
        method_(start.method),
        curvatures_(method_) {}

  bool MayDiverge() const override { return curvatures_.IsLargestGiven(); }

 private:
  void Restart() override { curvatures_ = Curvatures(method_); }

  bool Move() override {
    if (!method_.step) curvatures_.Update(form(), goal().lambda, now());
    for (;; curvatures_.Raise()) {
      CheckInterrupt();
      // Without strong convexity, 2 / L would never damp the steepest direction.
      const double rest = curvatures_.least() > 0 ? curvatures_.least() : curvatures_.largest();
      const double length = method_.step.value_or(2 / (rest + curvatures_.largest()));
      if (length == 0) return false;
      Iterate next = Evaluate(now().site.x - length * now().gradient);
      if (!MayDiverge() && Rises(next.value)) continue;
      now() = std::move(next);
      return true;
    }
  }

  MethodOptions method_;
  Curvatures curvatures_;
};

class SearchingDescent final : public SmoothMethod {
 public:
  SearchingDescent(const Forms& forms, const Start& start)
      : SmoothMethod(forms.Smooth(), start.point.Dense(forms.size())),
        is_exact_(start.method.step_rule == "exact"),
        length_(GivenStep(start.method).value_or(1)) {}

 private:
  bool Move() override {
    // A first try that promises a million times the objective would only waste probes.
    const double longest = 1e6 * std::abs(now().value) / now().gradient.squaredNorm();
    if (longest > 0) length_ = std::min(length_, longest);
    const auto taken = Search(-now().gradient, length_, is_exact_ ? kExactSlope : kAnySlope);
    if (taken) length_ = is_exact_ ? *taken : 2 * *taken;
    return taken.has_value();
  }

  bool is_exact_;
  double length_;  // The first to try.
};

}  // namespace

std::unique_ptr<Algorithm> MakeSteepestDescent(const Forms& forms, const Start& start) {
  if (start.method.step_rule.value_or("constant") == "constant")
    return std::make_unique<ConstantDescent>(forms, start);
  return std::make_unique<SearchingDescent>(forms, start);
}

}  // namespace nadir
