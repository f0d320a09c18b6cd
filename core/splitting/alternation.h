// Alternating directions on f(x) + g(y) subject to x = y, with the multiplier u:
//
//   x  = prox of f at y - u / rho        u' = u + first rho (x - y)
//   y+ = prox of g at x + u' / rho       u+ = u' + second rho (x - y+)
//
// ADMM has the factors (0, 1), and relaxed by a, (a - 1, 1). Symmetric ADMM has (1, 1), and damped
// by a, (a, a). Where f is not smooth the iterates circle the solution, so each is drawn towards
// the first of its epoch (Halpern's iteration), which takes the square root of their number.
#pragma once

#include "core/algorithms/algorithm.h"
#include "core/forms/splitting.h"
#include "core/splitting/pacing.h"

namespace nadir {

class Alternation : public Algorithm {
 public:
  enum class Variant { kAdmm, kSymmetric };

  Alternation(std::shared_ptr<SplitForm> form, const Start& start, Variant variant);

  void Begin(std::span<const Goal> goals) override;
  StepResult Step() override;
  Point point() const override { return form_->ToPoint(answer_); }
  SolverState state() const override { return penalties_.state(); }
  // Convergence is proven for a first factor below 1.
  bool MayDiverge() const override { return relaxation_ >= (variant_ == Variant::kAdmm ? 2 : 1); }

 protected:
  // Returns the objective at a step's y+, after changing it and its subgradient if need be.
  virtual double Accept(PrimalDual& next);

  // Sets the factors of symmetric ADMM.
  void Damp(bool damps) { first_ = second_ = relaxation_.value_or(damps ? 0.9 : 1); }

  SplitForm& form() { return *form_; }
  Penalties& penalties() { return penalties_; }
  double lambda() const { return lambda_; }
  const PrimalDual& answer() const { return answer_; }

 private:
  // Each block of `v` times its factor.
  Vector ByBlock(const Array& factors, Vector v) const;
  Array BlockNorms(const Vector& v) const;
  // Returns whether the run has stalled.
  bool EndEpoch(const PrimalDual& watched);

  std::shared_ptr<SplitForm> form_;
  Variant variant_;
  std::optional<double> relaxation_;  // The user's.
  double first_ = 0;
  double second_ = 0;
  PrimalDual answer_;  // The last y, with the subgradient of g there.
  PrimalDual state_;   // y and u.
  PrimalDual anchor_;  // The state as the epoch began.
  PrimalDual origin_;  // What the penalties watch, as the epoch began.
  Indices blocks_;
  Penalties penalties_;
  Epochs epochs_;
  double floor_ = 0;  // Of rho, as a share of |u| / |y|.
  double lambda_ = 0;
  bool is_new_goal_ = false;
};

}  // namespace nadir
