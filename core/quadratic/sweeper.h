// Coordinate descent on a Subproblem of one output, with H = Z' diag(weights) Z left implicit.
//
// It works on the step from the start, in single precision: rounding is relative to that step, and
// the next Newton step corrects it. The intercept is kept optimal throughout, by eliminating it.
#pragma once

#include "core/quadratic/quadratic_model.h"
#include "core/quadratic/sweep_columns.h"

namespace nadir {

// Nearly dependent columns, such as a word and its usual phrase or two linked markers, can hold up
// coordinate descent for thousands of passes. Once found, they are solved for together, exactly.
struct StiffBlock {
  Indices* variables = nullptr;  // Oldest first.
  std::unique_ptr<QuadraticModel> model;
  bool is_needed = false;
};

class Sweeper {
 public:
  Sweeper(const Design& design, const Vector& weights, IndexSpan columns);

  // The problem's variables are those of the columns given to the constructor. Interruptible.
  Vector Minimize(const Subproblem& problem, StiffBlock& block);
  // The multiply-adds of the last call.
  double work() const { return work_; }

 private:
  // One feature, in the order of the sweeps.
  struct Coordinate {
    Term term;
    double gradient;   // At the start, with the intercept eliminated.
    double curvature;  // Likewise.
    double sum;        // The float column's product with the roots of the weights.
    double work;       // Of a visit.
  };

  // Visits `slots`, and returns the largest violation met. A violation under `ignored` is left.
  double Sweep(IndexSpan slots, double ignored);
  // Adds to the block the variables that still move, if they are few, and finds its slots.
  void UpdateBlock(const Subproblem& problem, double violation, StiffBlock& block);
  void SolveBlock(const Subproblem& problem, StiffBlock& block);
  double GradientAt(Index slot) const;

  // Returns the number of steps taken.
  Index ConjugateSteps(IndexSpan slots, double accuracy, Index most_steps);
  // Each variable's violation, with its sign.
  Vector Slopes(IndexSpan slots, double work) const;
  // The float columns, combined by `steps`.
  Eigen::VectorXf Combine(IndexSpan slots, const Vector& steps, double work) const;
  // Moves towards `values` on `slots` as far as lowers the objective.
  void Try(IndexSpan slots, const Vector& values);
  void MoveTo(Index slot, double value);
  void Move(Index slot, double step);

  const Design& design_;
  Index intercept_;    // Its position in the problem, or -1.
  Indices positions_;  // Of each slot in the problem.
  SweepColumns columns_;
  std::vector<Coordinate> coordinates_;
  Index capacity_;  // Of the stiff block.

  // The state of Minimize.
  Vector start_;
  Vector x_;
  Vector violations_;         // As last seen; negative for a variable well within its L1 weight.
  Eigen::VectorXf combined_;  // The float columns, combined by x - start.
  double mean_ = 0;           // Its weighted mean, which the intercept takes away.
  Indices block_slots_;
  double work_ = 0;
};

}  // namespace nadir
