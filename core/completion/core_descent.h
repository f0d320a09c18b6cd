// The convex problem within the spans of two factors: X = U S V', for a small core S. Proximal
// steps on S set singular values to exactly 0, and settle the small ones, which alternating least
// squares moves at a rate near 1.
#pragma once

#include "core/nuclear/known_entries.h"

namespace nadir {

// X = few' diag(s) many, where s is followed by zeros. The rows of `few` and `many` are
// orthonormal. Those past the rank are spares: the directions that came closest to joining it.
struct Subspaces {
  Block few;
  Block many;
  Vector s;

  Index rank() const { return s.size(); }
  Index width() const { return few.rows(); }
};

struct CoreDescent {
  Subspaces x;
  double step = 0;           // For the next descent.
  double squares = 0;        // Of the residual R.
  double alignment = 0;      // <R, X>
  double residual_norm = 0;  // |R|_2 within the spans, so from below.
  double slope = 0;          // |R V - lambda U|_F
};

// From X = few' many, where both are padded factors. `step` is a guess at 1 / curvature.
// Interruptible.
CoreDescent DescendInCore(const BothWays& entries, const Block& few, const Block& many,
                          double lambda, double step);

}  // namespace nadir
