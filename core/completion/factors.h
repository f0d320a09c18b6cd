// A solution as the arrays u, s and v of a fit or a point, and its errors.
#pragma once

#include "core/nuclear/formulation.h"
#include "core/nuclear/known_entries.h"

namespace nadir {

LowRankSolution ZeroSolution(Index rows, Index columns);

// Without the dual point.
Annex StoreFactors(const LowRankSolution& solution);
LowRankSolution LoadFactors(const Annex& annex);

// A stored factor of doubles, with a column for each row or column of X.
inline Eigen::Map<const Block> LinesOf(const Tensor& factor) {
  return {factor.As<double>().data(), factor.shape[1], factor.shape[0]};
}

Fit FitOf(const LowRankSolution& solution, double lambda);
LowRankSolution SolutionIn(const Fit& fit);

// vec(X).
Vector RowByRow(const LowRankSolution& solution);

// M - X at the entries. Interruptible.
Vector Residuals(const KnownEntries& entries, const LowRankSolution& solution);

// The errors of X, and with `has_offsets` those of the offsets alone, which leave `values`.
std::vector<Score> ErrorScores(const std::string& source, const Vector& values,
                               const Vector& residuals, bool has_offsets);
double RootMeanSquare(const Vector& values);

}  // namespace nadir
