// Reading a SolverState, and the names in it that online learning relies on.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "core/types/model.h"

namespace nadir {

// The visits to rows so far. An algorithm that stores it can carry on with new rows.
inline constexpr const char* kStepCount = "steps";
// Given to such an algorithm: the mean weight of these rows over that of the first batch.
inline constexpr const char* kBatchWeight = "batch weight";
// The Standardization of the features, which later batches keep.
inline constexpr const char* kCenters = "batches/centers";
inline constexpr const char* kScales = "batches/scales";
// Starts the name of an array with an entry for each variable. A new variable gets 0.
inline constexpr std::string_view kByVariable = "variables/";

// The state's array of this name, or an empty one.
inline std::span<const double> StoredArray(const SolverState& state, std::string_view name) {
  const auto found = state.find(name);
  return found == state.end() ? std::span<const double>() : found->second;
}

// Empty unless the state has that array, with `size` finite entries.
inline std::span<const double> StoredArray(const SolverState& state, std::string_view name,
                                           int64_t size) {
  const std::span<const double> values = StoredArray(state, name);
  if (std::ssize(values) != size) return {};
  const auto is_finite = [](double value) { return std::isfinite(value); };
  return std::all_of(values.begin(), values.end(), is_finite) ? values : values.first(0);
}

}  // namespace nadir
