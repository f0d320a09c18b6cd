// How a mini-batch's gradient moves the variables.
#pragma once

#include <array>

#include "core/penalties/term.h"

namespace nadir {

template <class Real>
class BatchRules {
 public:
  using Values = Eigen::Array<Real, Eigen::Dynamic, 1>;
  using Moments = std::array<Values, 2>;

  struct Step {
    const Values& gradient;  // Summed over the batch, and divided by the size of a full one.
    Real length;
    Real share;    // Of the penalty: the batch's weight over that of a typical full one.
    double count;  // Of the steps, this one included.
  };

  // `units` scale each variable's steps.
  BatchRules(std::span<const Term> penalty, const Vector& units)
      : units_(units.cast<Real>()),
        l1_(Field(penalty, &Term::l1)),
        l2_(Field(penalty, &Term::l2)),
        lower_(Field(penalty, &Term::lower)),
        upper_(Field(penalty, &Term::upper)) {}

  void Descend(const Step& step, Values& x) const {
    const auto lengths = step.length * units_;
    Prox(x - lengths * step.gradient, step.share * lengths, x);
  }

  // The heavy ball, with its velocity kept as a mean of gradients.
  void Roll(const Step& step, Real momentum, Moments& moments, Values& x) const {
    moments[0] += (1 - momentum) * (step.gradient - moments[0]);
    Descend({moments[0], step.length / (1 - momentum), step.share, step.count}, x);
  }

  // Kingma and Ba. The mean square forgets ever more slowly, which makes the method converge.
  void Adam(const Step& step, Real momentum, const Values& floors, Moments& moments, Values& x) {
    const double forgetting = std::min(1e-3, 10 / step.count);
    moments[0] += (1 - momentum) * (step.gradient - moments[0]);
    moments[1] += static_cast<Real>(forgetting) * (step.gradient.square() - moments[1]);
    const auto unbias = [&](double kept) {
      return static_cast<Real>(1 / (1 - std::pow(kept, step.count)));
    };
    work_ = step.length * units_ / ((unbias(1 - forgetting) * moments[1]).max(0).sqrt() + floors);
    Prox(x - work_ * unbias(momentum) * moments[0], step.share * work_, x);
  }

  // Xiao's regularised dual averaging, with each rise in stiffness centred on the iterate of its
  // time (McMahan): x minimises all gradients so far, `count` penalties and those quadratics.
  // moments[0] is the mean subgradient of the penalties' kinks that balances the rest at x.
  void DualAverage(const Step& step, Moments& moments, Values& x) {
    const Real count = std::max(static_cast<Real>(step.count), step.share);
    const auto lengths = step.length * units_;
    const auto stiffness = 1 + count * lengths * l2_;
    const auto slope = step.gradient + step.share * l2_ * x - (count - step.share) * moments[0];
    work_ = stiffness * x - lengths * slope;
    x = (Shrunk(work_, count * lengths * l1_) / stiffness).max(lower_).min(upper_);
    moments[0] = (work_ - stiffness * x) / (count * lengths).max(std::numeric_limits<Real>::min());
  }

 private:
  static Values Field(std::span<const Term> penalty, double Term::*field) {
    return Values::NullaryExpr(std::ssize(penalty),
                               [&](Index j) { return static_cast<Real>(penalty[j].*field); });
  }

  static auto Shrunk(const auto& v, const auto& amounts) {
    return v - v.max(-amounts).min(amounts);
  }

  void Prox(const auto& v, const auto& lengths, Values& x) const {
    x = (Shrunk(v, lengths * l1_) / (1 + lengths * l2_)).max(lower_).min(upper_);
  }

  Values units_;
  Values l1_;
  Values l2_;
  Values lower_;
  Values upper_;
  Values work_;
};

}  // namespace nadir
