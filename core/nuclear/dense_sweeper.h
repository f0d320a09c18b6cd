// The state of relaxed ADMM on |L|_* plus an EntryLoss, in Douglas and Rachford's form. It is one
// matrix Z = L + t Y, where L is Z thresholded at t, and so |Y|_2 <= 1. A sweep finds the loss's
// slope Y' at its prox from L - t Y, and moves Z by a multiple of t (Y' - Y).
#pragma once

#include <memory>

#include "core/nuclear/entry_loss.h"

namespace nadir {

// Sums over the entries, at the point that a sweep started from.
struct SweepSums {
  double nuclear_norm = 0;
  double loss = 0;
  // The loss plus its conjugate at Y', less <Y', M - L>: about the error in the objective.
  double complementarity = 0;
  double excess_squares = 0;  // Of the residuals beyond their widths.
  double slope_squares = 0;   // |Y'|^2
  double change_squares = 0;  // |Y' - Y|^2
  // That over the entries where the loss has a kink or curves, and so holds L in place.
  double held_squares = 0;
  // What rounding alone would leave of |Y' - Y|.
  double noise = 0;
  Index rank = 0;
  bool is_cramped = false;  // L may lack singular values, so that |Y|_2 > 1.
};

class DenseSweeper {
 public:
  virtual ~DenseSweeper() = default;

  // Y carries over to the new threshold. Interruptible, after which only Estimate may be called.
  virtual SweepSums Sweep(double threshold, double relaxation) = 0;
  // Does now, and keeps, the costly part of Estimate.
  virtual void Sharpen() = 0;
  // L and Y'.
  virtual LowRankEstimate Estimate() const = 0;
};

// T is float or double. The loss, of which it keeps a view, has no more rows than columns.
template <class T>
std::unique_ptr<DenseSweeper> MakeDenseSweeper(const EntryLoss& loss, const LowRankEstimate& start,
                                               double threshold, uint64_t seed);

}  // namespace nadir
