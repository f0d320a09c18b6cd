// The method of multipliers for f(x) subject to A x = b:
//
//   x = argmin f(x) + u'(A x - b) + rho |A x - b|^2 / 2       u+ = u + rho (A x - b)
//
// A larger rho takes fewer steps, each of them harder. It grows while the residual falls slowly and
// the steps are easy, and shrinks when one is too hard to finish.
#include <utility>

#include "core/forms/splitting.h"
#include "core/splitting/pacing.h"
#include "core/splitting/splitting_methods.h"

namespace nadir {
namespace {

class AugmentedLagrangian final : public Algorithm {
 public:
  AugmentedLagrangian(std::shared_ptr<EqualityForm> form, const Start& start)
      : form_(std::move(form)),
        u_(form_->Enter(start.point)),
        penalty_(form_->NaturalRho(), 1, start.method, start.state) {}

  void Begin(std::span<const Goal> goals) override {
    lambda_ = goals[0].lambda;
    last_residual_ = kInfinity;
  }

  StepResult Step() override {
    const double rho = penalty_.rho()[0];
    const auto [residual, objective, effort] = form_->Minimize(u_, rho, lambda_);
    u_ += rho * residual;
    const double size = residual.norm();
    const bool is_still = IsRounding(rho * size, u_.norm()) && objective == last_objective_;
    last_objective_ = objective;
    const bool is_slow = size > std::exchange(last_residual_, size) / 4;
    if (effort >= 1 && rho > form_->NaturalRho()) penalty_.Scale(0.5);
    if (is_slow && effort < 0.2) penalty_.Scale(4);
    return {.objective = objective, .worth_checking = true, .stalled = is_still};
  }

  Point point() const override { return form_->ToPoint(u_); }
  SolverState state() const override { return penalty_.state(); }

 private:
  std::shared_ptr<EqualityForm> form_;
  Vector u_;
  Penalties penalty_;
  double lambda_ = 0;
  double last_residual_ = kInfinity;
  double last_objective_ = kInfinity;
};

}  // namespace

std::unique_ptr<Algorithm> MakeAugmentedLagrangian(const Forms& forms, const Start& start) {
  return std::make_unique<AugmentedLagrangian>(forms.Equality(), start);
}

}  // namespace nadir
