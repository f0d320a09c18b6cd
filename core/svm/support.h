// The support vectors in a kernel model's annex: `support` has their numbers among the training
// rows, and they themselves, standardised if the model is, are the matrix `support_vectors` or the
// compressed rows `support_starts`, `support_columns` and `support_values`.
#pragma once

#include "core/svm/decision.h"

namespace nadir::svm {

// The fits that a model predicts with: the chosen one, else all.
std::span<const Fit> UsableFits(const Model& model);

// Keeps the support vectors of those fits.
void StoreSupport(const Training& training, Model& model);

absl::Status CheckSupport(const Model& model);
// A view of a model that has passed it.
Support LoadSupport(const Model& model);

// The number of the first support vector that is not that row of the training data.
std::optional<Index> FirstForeign(const Support& support, const Training& training);

}  // namespace nadir::svm
