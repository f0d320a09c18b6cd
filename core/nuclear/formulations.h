// The low-rank problems that are solved on the whole matrix. Each keeps views of its arguments.
#pragma once

#include "core/nuclear/formulation.h"
#include "core/nuclear/known_entries.h"

namespace nadir {

struct Composite;

// |X|_* subject to |X_ij - M_ij| <= epsilon_ij, with an epsilon for each known entry. The norm in
// the certificate is bounded closely enough for `tolerance`. Its algorithms take Form::kEntryBounds
// or kSplit.
std::unique_ptr<Formulation> BoundedCompletion(const KnownEntries& entries, const Vector& epsilons,
                                               double tolerance);

// Penalised completion for the toolbox, with the certificate of `certifier`.
std::unique_ptr<Formulation> DenseCompletion(const KnownEntries& entries,
                                             const Formulation& certifier, double tolerance);

// |A vec(X) - y|^2 / 2 + lambda |X|_*, for the toolbox. `form` is least squares with weights of 1
// and no intercept, centring or scaling, on rows * columns features.
std::unique_ptr<Formulation> GeneralLowRank(const Composite& form, Index rows, Index columns,
                                            double tolerance);

// The most entries of such a matrix, and the range of the data's largest magnitude, unless it is 0.
inline constexpr double kMostDenseEntries = 0x1p28;
inline constexpr double kLeastDenseScale = 1e-100;
inline constexpr double kMostDenseScale = 1e100;

// The peak bytes of a solve by the named algorithm, which may be "auto". `equations` is 0 but for
// a general map.
double DenseBytes(double rows, double columns, double equations, std::string_view algorithm);

}  // namespace nadir
