// The penalty and the bounds on all the variables of a linear model.
#pragma once

#include "core/penalties/shape.h"
#include "core/penalties/term.h"

namespace nadir {

// Variable k * columns + j is the coefficient of column j in output k.
class Penalty {
 public:
  // Every column starts penalised and unbounded.
  Penalty(std::shared_ptr<const Shape> shape, Index columns)
      : shape_(std::move(shape)),
        penalized_(columns, 1),
        lower_(Vector::Constant(columns, -kInfinity)),
        upper_(-lower_) {}

  void Exempt(Index column) { penalized_[column] = 0; }
  void Bound(Index column, double lower, double upper) {
    lower_[column] = lower;
    upper_[column] = upper;
  }
  // Fixes the coefficient at the allowed value nearest to 0.
  void Pin(Index column) { lower_[column] = upper_[column] = At(column, 0).Clamp(0); }

  const Shape& shape() const { return *shape_; }
  const std::shared_ptr<const Shape>& shared_shape() const { return shape_; }
  Index columns() const { return lower_.size(); }
  bool IsPenalized(Index column) const { return penalized_[column] != 0; }
  bool IsPinned(Index column) const { return lower_[column] == upper_[column]; }
  bool IsConvex(double lambda) const { return lambda == 0 || shape_->IsConvex(); }
  // Whether a coefficient that can move has a bound.
  bool HasBounds() const {
    return ((lower_.array().isFinite() || upper_.array().isFinite()) &&
            lower_.array() < upper_.array())
        .any();
  }

  // The variable's term, or for a nonconvex shape the one that touches it from above at `value`.
  Term At(Index variable, double lambda, double value = 0) const {
    const Index j = variable < columns() ? variable : variable % columns();
    if (!IsPenalized(j)) return {0, 0, lower_[j], upper_[j]};
    return {shape_->L1(lambda, std::abs(value)), shape_->L2(lambda), lower_[j], upper_[j]};
  }

  // How hard `gradient` pulls a penalised coefficient of this column from 0, where it may go.
  double Pull(Index j, double gradient) const {
    const double pull = std::max(upper_[j] > 0 ? -gradient : 0, lower_[j] < 0 ? gradient : 0);
    return lower_[j] < upper_[j] && penalized_[j] != 0 ? pull : 0;
  }
  // The same for every column, from one output's gradient.
  Vector Pulls(const Eigen::Ref<const Vector>& gradient) const {
    return Vector::NullaryExpr(columns(), [&](Index j) { return Pull(j, gradient[j]); });
  }

  double Value(IndexSpan variables, const Vector& values, double lambda) const {
    double sum = 0;
    for (Index s = 0; s < values.size(); ++s) {
      const Index j = variables[s] < columns() ? variables[s] : variables[s] % columns();
      if (values[s] != 0 && IsPenalized(j)) sum += shape_->Value(lambda, std::abs(values[s]));
    }
    return sum;
  }

 private:
  std::shared_ptr<const Shape> shape_;
  std::vector<uint8_t> penalized_;
  Vector lower_;
  Vector upper_;
};

}  // namespace nadir
