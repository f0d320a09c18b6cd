// Mehrotra's predictor-corrector method for a sum of kinks max(low t, high t) and a ridge.
//
// Each row of A is a kink in its residual t. So is an L1 weight, in its variable, and so is a
// bound, with a slope too steep to be worth crossing. A kink has t = plus - minus and a dual value
// between its slopes; plus (high - dual) and minus (dual - low) are brought to 0 together.
#pragma once

#include "core/penalties/term.h"
#include "core/piecewise/newton_system.h"

namespace nadir {

struct KinkedRows {
  Submatrix matrix;
  Array residuals;  // At the starting point.
  Array low;
  Array high;
  double steepest;  // The largest slope of the loss, at weight 1.
  // The rows before this one are observations, and the others stand for many each.
  Index observations;
  // A residual past this is an outlier, which says nothing of the problem's scale.
  double outlier;
};

class InteriorPoint {
 public:
  // The weights that the matrix's norms were taken with sum to 1. `is_careful` is as
  // for NewtonSystem.
  InteriorPoint(KinkedRows rows, std::span<const Term> terms, const Vector& start, bool is_careful);

  // Interruptible. Does nothing once IsExhausted.
  void Step();
  bool IsExhausted() const { return is_exhausted_; }
  Index steps() const { return steps_; }
  // About the duality gap, as a share of the objective.
  double Gap() const;

  // Within the bounds, and exactly at any kink that holds it.
  Vector Values() const;
  Array RowDuals() const { return Duals().head(rows_); }

 private:
  struct Direction {
    Array variables;
    Array residuals;
    Array duals;
    Array plus;
    Array minus;
    // The longest steps, up to 1, that stay inside.
    double primal_length = 0;
    double dual_length = 0;
  };

  void AddColumnKinks(double steepest);
  void Center(double product);
  Array Duals() const;
  double MeanProduct() const;
  // The objective, without outliers, bounds and merged rows, for each of the products.
  double Scale() const;
  // The sums over each variable's kinks, of an array with an entry for every kink.
  Array ByVariable(const Array& values) const;
  Array ColumnStiffness() const;
  // The step that adds `to_plus` and `to_minus` to the two products, and cancels `gradient`.
  Direction Solve(const Array& to_plus, const Array& to_minus, const Array& gradient,
                  bool is_rough) const;

  Index rows_;
  Index observations_;
  double outlier_;
  std::vector<Term> terms_;
  Array ridge_;
  NewtonSystem system_;
  Array values_;

  // The kinks after the rows: their variables, and the values where they lie.
  Indices owners_;
  std::vector<double> knots_;
  // For every kink.
  Array residuals_, low_, high_;
  Array plus_, minus_;
  Array headroom_, legroom_;  // high - dual and dual - low.
  Array stiffness_;           // How the dual value answers the residual.

  double first_product_ = 0;
  Array first_curvature_;  // That the rows gave each variable.
  Index steps_ = 0;
  bool is_exhausted_ = false;
};

}  // namespace nadir
