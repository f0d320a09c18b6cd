// The state of block descent: the dual matrix W, and each variable's regression on the others.
#pragma once

#include <absl/functional/function_ref.h>

#include "core/graphical/method.h"

namespace nadir::graphical {

inline constexpr Index kWidestPanel = 64;

struct Regression {
  std::vector<int32_t> variables;
  std::vector<double> coefficients;  // None is 0.
  double variance = 1;
};

// An error e in W_ij costs about e^2 X_ii X_jj.
struct Pace {
  double allowance = 0;       // For that cost, over a column.
  double usual_variance = 1;  // It stands in for 1 / X_ii.
  double relaxation = 1;      // The factor on a column's move.

  double Unit(double variance) const { return variance * std::min(variance, usual_variance); }
};

struct ColumnChange {
  double square = 0;  // Of the column's change, as a cost.
  double noise = 0;   // What rounding alone would make of that.
  double work = 0;
  bool failed = false;  // W is not positive definite, or would not be.
};

template <class Real>
class Sweeper;

// The variables are shuffled, and its members count them by their places. All is interruptible.
class DualMatrix {
 public:
  DualMatrix(const MethodStart& start, bool is_single);
  ~DualMatrix();

  std::span<const Regression> regressions() const { return regressions_; }
  // X, on the component's variables: the mean of each entry's two estimates.
  Graph Primal() const;

  // One pass, in panels of `width` columns that cost about `work` each. Returns the columns' sums.
  ColumnChange Sweep(Index width, double work, const Pace& pace);
  // Nearly dependent variables can only move together, so W creeps. This goes on along its way
  // since the last call, in steps that double while they raise its determinant. Returns whether any
  // did.
  bool Extrapolate();
  void TurnToDouble();
  // As without a start, and in double precision.
  void StartAfresh();

 private:
  Index size() const { return component_.size(); }
  Array Roots() const;
  // Those of C and of W.
  Array Centers(Index j) const;
  Array Column(Index j) const;
  // Column j of W becomes w(j, that of C).
  void Fill(absl::FunctionRef<Array(Index, const Array&)> w);
  void StartCold();
  void StartWarm(const MethodStart& start);

  const Component& component_;
  Indices order_;  // The variable at each place.
  std::vector<Regression> regressions_;
  bool is_single_;
  std::unique_ptr<Sweeper<float>> single_;
  std::unique_ptr<Sweeper<double>> double_;
  Block trail_;  // W at the last call of Extrapolate, or empty.
};

}  // namespace nadir::graphical
