// The steps of batch_step.h, on variables that each have their own unit, penalty and bounds.
#pragma once

#include <array>

#include "core/penalties/term.h"
#include "core/stochastic/batch_step.h"

namespace nadir {

template <class Real>
class BatchRules {
 public:
  using Values = Eigen::Array<Real, Eigen::Dynamic, 1>;
  using Moments = std::array<Values, 2>;
  using Step = BatchStep<Real>;

  // `units` scale each variable's steps.
  BatchRules(std::span<const Term> penalty, const Vector& units)
      : units_(units.cast<Real>()),
        l1_(Field(penalty, &Term::l1)),
        l2_(Field(penalty, &Term::l2)),
        lower_(Field(penalty, &Term::lower)),
        upper_(Field(penalty, &Term::upper)) {}

  // Below, `gradient` is summed over the batch, and divided by the size of a full one.
  void Descend(const Step step, const Values& gradient, Values& x) const {
    ForEach([&](Index j, const Variable& own) { step.Descend(own, gradient[j], x[j]); });
  }

  void Roll(const Step step, const Values& gradient, Moments& moments, Values& x) const {
    ForEach(
        [&](Index j, const Variable& own) { step.Roll(own, gradient[j], moments[0][j], x[j]); });
  }

  void Adam(const Step& step, const Values& gradient, const Values& floors, Moments& moments,
            Values& x) const {
    const AdamStep<Real> adam(step);
    ForEach([&](Index j, Variable own) {
      own.floor = floors[j];
      adam.Move(own, gradient[j], moments[0][j], moments[1][j], x[j]);
    });
  }

  // Xiao's regularised dual averaging, with each rise in stiffness centred on the iterate of its
  // time (McMahan): x minimises all gradients so far, `count` penalties and those quadratics.
  // moments[0] is the mean subgradient of the penalties' kinks that balances the rest at x.
  void DualAverage(const Step step, const Values& gradient, Moments& moments, Values& x) const {
    const Real count = std::max(static_cast<Real>(step.count), step.share);
    ForEach([&](Index j, const Variable& own) {
      const Real length = step.length * own.unit;
      const Real stiffness = 1 + count * length * own.l2;
      const Real slope =
          gradient[j] + step.share * own.l2 * x[j] - (count - step.share) * moments[0][j];
      const Real pull = stiffness * x[j] - length * slope;
      x[j] = own.Prox(pull, count * length);
      moments[0][j] =
          (pull - stiffness * x[j]) / Larger(count * length, std::numeric_limits<Real>::min());
    });
  }

 private:
  // By value, unlike std::max, so that the loops become vector code. A NaN in `first` stays.
  static Real Larger(Real first, Real second) { return first < second ? second : first; }

  struct Variable {
    Real unit, l1, l2, lower, upper, floor;

    Real Unit() const { return unit; }
    Real OverRoot(Real square) const { return 1 / (std::sqrt(Larger(square, 0)) + floor); }
    Real Prox(Real v, Real length) const {
      return -Larger(-Larger(Shrunk(v, length * l1) / (1 + length * l2), lower), -upper);
    }
  };

  static Values Field(std::span<const Term> penalty, double Term::*field) {
    return Values::NullaryExpr(std::ssize(penalty),
                               [&](Index j) { return static_cast<Real>(penalty[j].*field); });
  }

  template <class Visit>
  void ForEach(const Visit& visit) const {
    const Index size = units_.size();
#pragma GCC ivdep
    for (Index j = 0; j < size; ++j)
      visit(j, Variable{units_[j], l1_[j], l2_[j], lower_[j], upper_[j]});
  }

  Values units_;
  Values l1_;
  Values l2_;
  Values lower_;
  Values upper_;
};

}  // namespace nadir
