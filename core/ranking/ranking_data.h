// What a ranking reads from a dataset besides its features.
#pragma once

#include "core/encoding/observations.h"
#include "core/tuning/cross_validation.h"

namespace nadir {

struct RankingData {
  Spec spec;  // With its query column named, if there is one.
  Dataset dataset;
  Observations observations;
  std::vector<int32_t> groups;  // Each row's query.
  Folds folds;                  // Of whole queries.
};

// Refuses data that has no pair to learn from.
absl::StatusOr<RankingData> ReadRanking(const Spec& spec, const Dataset& dataset);

// Each row's query, by that column; -1 where it is missing. Without a name, all rows form one.
absl::StatusOr<std::vector<int32_t>> QueryGroups(const std::optional<std::string>& column,
                                                 const Dataset& dataset);

}  // namespace nadir
