// The scores K beta of all rows, each exact or with a proven bound on its error.
#pragma once

#include "core/kernel/task.h"

namespace nadir::kernel {

// The model scale beta, with its intercept.
struct Placement {
  double scale = 1;
  double intercept = 0;
};

class Estimate {
 public:
  // Of beta = 0. Keeps a view of the task.
  explicit Estimate(const Task& task);
  // Of which nothing is known yet.
  Estimate(const Task& task, Vector beta);

  const Vector& beta() const { return beta_; }
  const Vector& scores() const { return scores_; }
  // 0 for a score that was computed afresh in double precision.
  const Vector& doubt() const { return doubt_; }

  // A search reached these, by adding kernel columns of this precision to the last scores.
  void Follow(const Vector& beta, Vector scores, bool is_single);
  void Scale(double scale);
  // The number by which `other` is a multiple of beta, if it is one.
  std::optional<double> ScaleOf(const Vector& other) const;

  // Makes exact the scores that the objective may depend on: of the support rows, and of rows that
  // could be inside the margin. Interruptible, and then changes nothing.
  void Refine(Placement placement);

 private:
  Indices Doubtful(Placement placement) const;

  const Task* task_;
  Vector beta_;
  Vector scores_;
  Vector doubt_;
  // As they were at the last refinement. Moves since then that cancel leave no error.
  Vector anchor_;
  Vector anchor_doubt_;
  bool is_single_ = false;
};

}  // namespace nadir::kernel
