// Robust PCA on one matrix: its loss, and its fits.
//
// A fit's annex has "u", "s" and "v", with L = u diag(s) v'; "sparse"; and "dual", the point behind
// the gap. Its quantities are "rank", "known" and "outliers".
#pragma once

#include "core/nuclear/entry_loss.h"
#include "core/robust_pca/observed.h"
#include "core/types/model.h"

namespace nadir {

// The loss and the estimates are of the matrix or of its transpose, whichever is not tall.
class LowRankAndSparse {
 public:
  LowRankAndSparse(const Spec& spec, ObservedMatrix matrix);

  const EntryLoss& loss() const { return loss_; }
  double lambda() const { return loss_.bound; }
  // Whether a sound fit is of a matrix of this shape.
  bool Suits(const Fit& fit) const;

  LowRankEstimate Zero() const;
  LowRankEstimate EstimateOf(const Fit& fit) const;
  LowRankEstimate EstimateAt(const Point& point) const;
  Fit FitOf(LowRankEstimate estimate) const;

 private:
  Tensor ToTensor(Block matrix) const;

  bool is_transposed_;
  Index known_;
  double delta_;
  bool wants_exact_dual_;
  EntryLoss loss_;
};

}  // namespace nadir
