// Fitting a ranking at each C, and cross-validating those.
#pragma once

#include "core/driver/monitor.h"
#include "core/ranking/ranker.h"
#include "core/ranking/ranking_data.h"

namespace nadir {

// `ranker` has all the data's rows. `start` is a w.
absl::StatusOr<Model> SolveRanking(const RankingData& data, const Ranker& ranker, Vector start,
                                   const Monitor& monitor);

}  // namespace nadir
