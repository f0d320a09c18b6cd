// Penalised completion on factors: P(X) = |R|^2 / 2 + lambda |X|_*, where R is M - X on the known
// entries and 0 elsewhere. The filled matrix is never formed.
#pragma once

#include "core/nuclear/formulation.h"
#include "core/nuclear/known_entries.h"

namespace nadir {

inline constexpr std::string_view kAlternatingLeastSquares = "alternating-least-squares";

struct PenalizedSettings {
  double tolerance = 0;
  Index most_rank = std::numeric_limits<Index>::max();
  // For a search: the algorithm's own estimate of the gap ends it, and nothing is proven.
  bool is_rough = false;
};

std::unique_ptr<Formulation> PenalizedCompletion(const KnownEntries& entries,
                                                 const PenalizedSettings& settings);

// Its points hold StoreFactors. It may Begin one lambda after another.
std::unique_ptr<Algorithm> MakeAlternatingLeastSquares(const BothWays& entries,
                                                       const PenalizedSettings& settings,
                                                       const Start& start);

// (P(X) - D(a R)) / P(X) for the best a with |a R|_2 <= lambda, and D(Y) = <Y, M> - |Y|^2 / 2.
struct GapTerms {
  double lambda = 0;
  double squares = 0;    // |R|^2
  double alignment = 0;  // <R, X>
  double nuclear_norm = 0;

  double Objective() const { return squares / 2 + lambda * nuclear_norm; }
  double Gap(double residual_norm) const;
};

}  // namespace nadir
