// The part of an ADMM update that works pixel by pixel, in one pass. With p the projection of t on
// the unit ball:
//
//   t <- p + memory (t - p) + ascent G u          u <- base + weight G'(t - 2 p), for the new t
#pragma once

#include "core/imaging/planes.h"

namespace nadir::imaging {

struct FieldStep {
  double memory = 0;
  double ascent = 0;
  double weight = 0;
};

// `field` is t, and is 0 at the far edges. `base` may be null for 0.
template <class Real>
void TakeFieldStep(const ImageShape& shape, const FieldStep& step, const Real* base, Real* field,
                   Real* image);

}  // namespace nadir::imaging
