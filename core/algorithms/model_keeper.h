// Decides which quadratic model a Newton step uses, and when an old one is no longer worth keeping.
// Work is counted in rough processor cycles.
#pragma once

#include "core/quadratic/quadratic_model.h"

namespace nadir {

enum class NewtonStyle {
  kFastest,  // Keeps a Hessian while it serves.
  kFresh     // A new Hessian at every step.
};

class ModelKeeper {
 public:
  ModelKeeper(const Composite& form, NewtonStyle style)
      : form_(form), style_(style), stiff_(form.outputs()) {}

  // Solves the subproblem at a point with these scores. Interruptible.
  Vector Minimize(const Subproblem& problem, const Block& scores);
  // Whether that took a Hessian from an earlier point, or one output at a time.
  bool IsInexact() const {
    return uses_gram_ ? uses_ > 1 && !form_.loss.IsQuadratic() : form_.outputs() > 1;
  }

  bool UsesSweeps() const { return model_ && !uses_gram_; }

  // Tells how the step went: the length that the line search gave it, the factor by which the
  // violation fell, and the work that another step would take.
  void Review(double length, double contraction, double step_work);
  // From now on, Hessians are in double precision.
  void Sharpen();

 private:
  bool GramPays(Index size) const;
  double GramWork(Index size) const;

  Composite form_;
  NewtonStyle style_;
  std::vector<Indices> stiff_;
  std::unique_ptr<QuadraticModel> model_;
  bool uses_gram_ = false;
  Index uses_ = 0;
  Index size_ = 0;
  double entries_ = 0;       // Of the variables' columns.
  double work_lost_ = 0;     // To the Hessian's being old.
  double sweep_excess_ = 0;  // What sweeps have cost beyond what a Gram model would have.
  Index always_gram_ = 300;  // Up to this size. It rises when coordinate descent proves slow.
  bool is_sharp_ = false;
  double caution_ = 1;  // As in Loss::CurvatureAt.
};

}  // namespace nadir
