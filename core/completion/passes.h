// Passes over the known entries of X = own' other. A factor has a column for each line, so that a
// line's numbers lie together, and its height is padded with zeros to whole registers. Each pass
// costs entries x height, and is interruptible.
#pragma once

#include "core/linalg/gemm.h"
#include "core/nuclear/known_entries.h"

namespace nadir {

// The height that holds this many components.
Index PaddedWidth(Index components);
// The factor whose components are the columns of `vectors`.
Block AsFactor(const Block& vectors);

struct Misfit {
  Block products;  // Column i is sum_j r_ij other_j, for the residuals r = M - X.
  double squares = 0;
};

// `own` has a column for each row of `lines`. `residuals`, unless null, gets one for each entry.
Misfit MeasureMisfit(const KnownEntries& lines, const Block& own, const Block& other,
                     Vector* residuals = nullptr);

struct Relaxation {
  double scale = 1;  // The factor on the entries' values.
  double lambda = 0;
  double overshoot = 1;  // Any from 0 to 2 descends.
  int most_steps = 0;
  double reduction = 0;  // Of a line's squared gradient, at which its steps end.
};

// Moves each column of `own` towards the minimiser of its ridge regression on `other`, by conjugate
// gradients. `crossing` is `lines` transposed. Returns what the objective would have fallen by
// without the overshoot. For float and double.
template <class Real>
double Relax(const KnownEntries& lines, const KnownEntries& crossing, const MatrixOf<Real>& other,
             const Relaxation& how, MatrixOf<Real>& own);

}  // namespace nadir
