// How well scores order the rows of each query. Tied rows count as in every order alike.
#pragma once

#include "core/ranking/queries.h"
#include "core/types/model.h"

namespace nadir {

struct RankingMeasures {
  // The mean NDCG of the first ten places, with the gain 2^y - 1, over the queries that have a
  // relevant row: one with y above 0. NaN without any.
  double ndcg = 0;
  Index judged_queries = 0;
  double pairwise_accuracy = 0;  // NaN without pairs.
};

RankingMeasures MeasureRanking(const Queries& queries, std::span<const double> relevance,
                               const Vector& scores);

// The measures that are defined, and the numbers of queries and of those that NDCG leaves out.
std::vector<Score> RankingScores(std::string_view source, const Queries& queries,
                                 std::span<const double> relevance, const Vector& scores);

}  // namespace nadir
