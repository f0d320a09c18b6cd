// L-BFGS (Liu and Nocedal): the last few steps and changes of the gradient stand for the Hessian.
#include <deque>

#include "core/gradient/gradient_methods.h"
#include "core/gradient/smooth_method.h"

namespace nadir {
namespace {

class Lbfgs final : public SmoothMethod {
 public:
  Lbfgs(const Forms& forms, const Start& start)
      : SmoothMethod(forms.Smooth(), start.point.Dense(forms.size())),
        history_(start.method.history.value_or(10)) {}

 private:
  struct Pair {
    Vector step;
    Vector change;     // Of the gradient.
    double curvature;  // step'change, above 0.
  };

  bool Move() override {
    const Vector gradient = now().gradient;
    for (;; pairs_.clear()) {
      const Vector direction = -InverseHessianTimes(gradient);
      // With nothing known, the first try would take the objective to 0 if it were linear.
      const double first = pairs_.empty() ? std::abs(now().value) / gradient.squaredNorm() : 1;
      if (const auto length = Search(direction, first > 0 ? first : 1, kWolfeSlope)) {
        Remember(*length * direction, now().gradient - gradient);
        return true;
      }
      if (pairs_.empty()) return false;
    }
  }

  void Remember(Vector step, Vector change) {
    const double curvature = step.dot(change);
    if (!(curvature > kEpsilon * step.norm() * change.norm())) return;
    if (pairs_.size() == history_) pairs_.pop_front();
    pairs_.push_back({std::move(step), std::move(change), curvature});
  }

  // The two-loop recursion.
  Vector InverseHessianTimes(Vector vector) const {
    std::vector<double> shares(pairs_.size());
    for (size_t k = pairs_.size(); k-- > 0;) {
      shares[k] = pairs_[k].step.dot(vector) / pairs_[k].curvature;
      vector -= shares[k] * pairs_[k].change;
    }
    if (!pairs_.empty()) vector *= pairs_.back().curvature / pairs_.back().change.squaredNorm();
    for (size_t k = 0; k < pairs_.size(); ++k) {
      vector += (shares[k] - pairs_[k].change.dot(vector) / pairs_[k].curvature) * pairs_[k].step;
    }
    return vector;
  }

  size_t history_;
  std::deque<Pair> pairs_;  // They carry over to the next lambda.
};

}  // namespace

std::unique_ptr<Algorithm> MakeLbfgs(const Forms& forms, const Start& start) {
  return std::make_unique<Lbfgs>(forms, start);
}

}  // namespace nadir
