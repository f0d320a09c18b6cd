// The memory of L-BFGS (Liu and Nocedal): the last few steps and changes of the gradient stand for
// the Hessian.
#pragma once

#include <deque>

#include "core/linalg/conjugate_gradient.h"

namespace nadir {

class SecantPairs {
 public:
  explicit SecantPairs(size_t depth) : depth_(depth) {}

  bool empty() const { return pairs_.empty(); }
  void Clear() { pairs_.clear(); }
  // Forgets the oldest beyond the depth. A pair that shows no curvature is left out.
  void Add(Vector step, Vector change);
  // The inverse Hessian times `vector`. The pairs correct a multiple of `guess`, which is linear,
  // symmetric and positive definite, or else of the identity.
  Vector Solve(Vector vector, const LinearMap& guess = nullptr) const;

 private:
  struct Pair {
    Vector step;
    Vector change;     // Of the gradient.
    double curvature;  // step'change, above 0.
  };

  size_t depth_;
  std::deque<Pair> pairs_;
};

}  // namespace nadir
