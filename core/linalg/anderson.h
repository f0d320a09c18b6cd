// Anderson acceleration of a fixed-point iteration x <- T(x).
#pragma once

#include <deque>

#include "core/linalg/vector.h"

namespace nadir {

class Anderson {
 public:
  explicit Anderson(size_t depth) : depth_(depth) {}

  size_t size() const { return steps_.size(); }
  void Clear();
  // Remembers T(x) and T(x) - x, forgetting the oldest beyond the depth.
  void Add(Vector image, Vector step);
  // The affine combination of the remembered images whose steps combine to the shortest one.
  Vector Extrapolate() const;

 private:
  size_t depth_;
  std::deque<Vector> images_;
  std::deque<Vector> steps_;
  Block products_;  // Of the steps with each other.
};

}  // namespace nadir
