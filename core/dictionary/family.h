// Dictionary learning, and the names of what its models hold.
#pragma once

#include "core/api/family.h"

namespace nadir {
namespace dictionary {

// Arrays of the fit.
inline constexpr const char* kAtoms = "atoms";            // K x p floats.
inline constexpr const char* kUsage = "usage";            // The share of the rows that use each.
inline constexpr const char* kValidation = "validation";  // The held-out objective by epoch.
// Its quantities.
inline constexpr const char* kNonZeros = "nonzeros";  // Of a code, on average.
inline constexpr const char* kCodeGap = "code_gap";
inline constexpr const char* kMeasuredRows = "measured_rows";
inline constexpr const char* kContinued = "continued";  // Present after a warm start.

// FamilySolver's calls of these names.
absl::Status Validate(const Spec& spec, const Dataset& dataset, const Model* warm_start);
absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset, const Monitor& monitor);
absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                    const PredictOptions& options);

}  // namespace dictionary

const FamilySolver& DictionarySolver();

}  // namespace nadir
