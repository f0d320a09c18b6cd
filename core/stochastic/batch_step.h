// How a mini-batch's gradient moves a variable.
//
// V is a number, or a register of them. `own` describes the variable: Unit() scales its steps,
// OverRoot(s) is 1 / sqrt(s) with a floor under the root, and Prox(v, length) is its penalty's
// prox.
#pragma once

#include <algorithm>
#include <cmath>

namespace nadir {

enum class BatchRule { kMomentum, kLockFree, kAdam, kDualAveraging };

template <class V>
V Shrunk(V v, V amount) {
  const V above = v > -amount ? v : -amount;
  return v - (above < amount ? above : amount);
}

template <class Real>
struct BatchStep {
  Real length;
  Real share;    // Of the penalty: the batch's weight over that of a typical full one.
  double count;  // Of the steps, this one included.
  Real momentum;

  template <class V>
  void Descend(const auto& own, V gradient, V& x) const {
    const V own_length = length * own.Unit();
    x = own.Prox(x - own_length * gradient, share * own_length);
  }

  // The heavy ball, with its velocity kept as a mean of gradients.
  template <class V>
  void Roll(const auto& own, V gradient, V& mean, V& x) const {
    mean += (1 - momentum) * (gradient - mean);
    BatchStep{length / (1 - momentum), share}.Descend(own, mean, x);
  }
};

// Kingma and Ba. The mean square forgets ever more slowly, which makes the method converge.
template <class Real>
class AdamStep {
 public:
  explicit AdamStep(const BatchStep<Real>& step)
      : step_(step),
        forgetting_(static_cast<Real>(std::min(1e-3, 10 / step.count))),
        mean_factor_(Unbiasing(step.momentum)),
        square_factor_(Unbiasing(1.0 - forgetting_)) {}

  template <class V>
  void Move(const auto& own, V gradient, V& mean, V& square, V& x) const {
    mean += (1 - step_.momentum) * (gradient - mean);
    square += forgetting_ * (gradient * gradient - square);
    const V length = step_.length * own.Unit() * own.OverRoot(square_factor_ * square);
    x = own.Prox(x - length * (mean_factor_ * mean), step_.share * length);
  }

 private:
  Real Unbiasing(double kept) const {
    return static_cast<Real>(1 / (1 - std::pow(kept, step_.count)));
  }

  BatchStep<Real> step_;
  Real forgetting_;
  Real mean_factor_;
  Real square_factor_;
};

}  // namespace nadir
