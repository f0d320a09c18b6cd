// Coordinate descent on a Subproblem of one output, with H = Z' diag(weights) Z left implicit.
//
// It works on the step from the start, in single precision: rounding is relative to that step, and
// the next Newton step corrects it. The intercept is kept optimal throughout, by eliminating it.
#pragma once

#include "core/quadratic/quadratic_model.h"

namespace nadir {

class Sweeper {
 public:
  Sweeper(const Design& design, const Vector& weights, IndexSpan columns);

  // The problem's variables are the columns given to the constructor. Interruptible.
  Vector Minimize(const Subproblem& problem, Index most_sweeps);
  // The multiply-adds of the last call.
  double work() const { return work_; }

 private:
  // One feature, in the order of the sweeps.
  struct Coordinate {
    Term term;
    double gradient;   // At the start, with the intercept eliminated.
    double curvature;  // Likewise.
    double sum;        // The float column's product with the roots of the weights.
    double entries;
  };

  // Visits `slots`, and returns the largest violation met. A violation under `ignored` is left.
  double Sweep(IndexSpan slots, double ignored);
  // Sweeps `slots` a few times and extrapolates. Returns the last sweep's violation.
  double Cycle(IndexSpan slots, double accuracy, Index& sweeps_left);
  // Moves towards `values` on `slots` as far as lowers the objective.
  void Try(IndexSpan slots, const Vector& values);
  void Move(Index slot, double step);

  const Design& design_;
  Eigen::VectorXf roots_;
  double total_weight_;
  Index intercept_ = -1;  // Its position in the problem, if it is there.
  Indices positions_;     // Of each slot in the problem.
  Indices columns_;
  std::unique_ptr<FloatColumns> floats_;
  std::vector<Coordinate> coordinates_;

  // The state of Minimize.
  Vector start_;
  Vector x_;
  Vector violations_;         // As last seen; negative for a variable well within its L1 weight.
  Eigen::VectorXf combined_;  // The float columns, combined by x - start.
  double mean_ = 0;           // Its weighted mean, which the intercept takes away.
  double work_ = 0;
};

}  // namespace nadir
