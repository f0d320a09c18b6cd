// L-BFGS on any smooth form.
#include "core/gradient/gradient_methods.h"
#include "core/gradient/smooth_method.h"
#include "core/linalg/secant_pairs.h"

namespace nadir {
namespace {

class Lbfgs final : public SmoothMethod {
 public:
  Lbfgs(const Forms& forms, const Start& start)
      : SmoothMethod(forms.Smooth(), start.point.Dense(forms.size())),
        pairs_(start.method.history.value_or(10)) {}

 private:
  bool Move() override {
    const Vector gradient = now().gradient;
    for (;; pairs_.Clear()) {
      const Vector direction = -pairs_.Solve(gradient);
      // With nothing known, the first try would take the objective to 0 if it were linear.
      const double first = pairs_.empty() ? std::abs(now().value) / gradient.squaredNorm() : 1;
      if (const auto length = Search(direction, first > 0 ? first : 1, kWolfeSlope)) {
        pairs_.Add(*length * direction, now().gradient - gradient);
        return true;
      }
      if (pairs_.empty()) return false;
    }
  }

  SecantPairs pairs_;  // They carry over to the next lambda.
};

}  // namespace

std::unique_ptr<Algorithm> MakeLbfgs(const Forms& forms, const Start& start) {
  return std::make_unique<Lbfgs>(forms, start);
}

}  // namespace nadir
