// Which columns of the input to `complete` hold ids and which hold entries.
#pragma once

#include <absl/status/statusor.h>

#include <optional>

#include "core/types/dataset.h"
#include "core/types/rating_names.h"
#include "core/types/spec.h"

namespace nadir {

// The spec with data.rows, columns and values filled in for a ratings table, which is told from
// the columns' names alone. For a table with holes, data.rows is its column of labels if it has
// one. Refuses an input that could be either.
absl::StatusOr<Spec> WithRoles(Spec spec, const Dataset& dataset);

// Of a spec that has its roles.
inline bool IsRatings(const Spec& spec) { return spec.data.columns.has_value(); }

// Whether every column of the table has its position's name.
bool HasNoHeader(const Dataset& table);

// The one column that has a well-known name for the role, if there is exactly one.
std::optional<std::string> WellKnownColumn(const Dataset& dataset, RatingRole role,
                                           std::span<const std::string> ignored = {});

}  // namespace nadir
