#include "core/ranking/measures.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace nadir {
namespace {

constexpr Index kPlaces = 10;

double Discount(Index place) { return 1 / std::log2(static_cast<double>(place) + 2); }

// NaN without a relevant row.
double Ndcg(const Query& query, std::span<const double> relevance) {
  const Index size = std::ssize(query.items);
  const Index places = std::min(size, kPlaces);
  std::vector<double> ideal;
  ideal.reserve(size);
  for (const Item& item : query.items) ideal.push_back(relevance[item.row]);
  std::partial_sort(ideal.begin(), ideal.begin() + places, ideal.end(), std::greater());
  if (ideal[0] <= 0) return std::nan("");
  // Over 2^ideal[0], so that none overflows.
  const auto gain = [&](double y) {
    return y > 0 ? -std::exp2(y - ideal[0]) * std::expm1(-y * std::numbers::ln2) : 0;
  };
  double best = 0;
  double found = 0;
  for (Index first = 0, end = 0; first < places; first = end) {
    double gains = 0;
    for (; end < size && query.items[end].score == query.items[first].score; ++end)
      gains += gain(relevance[query.items[end].row]);
    for (Index place = first; place < std::min(end, places); ++place) {
      found += Discount(place) * gains / static_cast<double>(end - first);
      best += Discount(place) * gain(ideal[place]);
    }
  }
  return found / best;
}

// The pairs in the wrong order, and half of those that tie.
double WrongPairs(const Query& query) {
  double count = 0;
  for (const double margin : {0.0, std::numeric_limits<double>::denorm_min()}) {
    SumOverPartners<Partners::kLessRelevant>(
        query, margin, [](int32_t) { return 0.5; }, [&](int32_t, double sum) { count += sum; });
  }
  return count;
}

}  // namespace

RankingMeasures MeasureRanking(const Queries& queries, std::span<const double> relevance,
                               const Vector& scores) {
  Array ndcg(queries.count());
  Array wrong(queries.count());
  queries.SortedBy(scores).ForEach([&](const Query& query) {
    ndcg[query.number] = Ndcg(query, relevance);
    wrong[query.number] = WrongPairs(query);
  });
  const Index judged = ndcg.isFinite().count();
  return {.ndcg = ndcg.isFinite().select(ndcg, 0).sum() / static_cast<double>(judged),
          .judged_queries = judged,
          .pairwise_accuracy = 1 - wrong.sum() / queries.pairs()};
}

std::vector<Score> RankingScores(std::string_view source, const Queries& queries,
                                 std::span<const double> relevance, const Vector& scores) {
  const RankingMeasures measures = MeasureRanking(queries, relevance, scores);
  const std::string from(source);
  std::vector<Score> all = {{from, "ndcg@10", measures.ndcg},
                            {from, "pairwise-accuracy", measures.pairwise_accuracy},
                            {from, "queries", static_cast<double>(queries.count())},
                            {from, "queries-without-relevant-row",
                             static_cast<double>(queries.count() - measures.judged_queries)}};
  std::erase_if(all, [](const Score& score) { return std::isnan(score.value); });
  return all;
}

}  // namespace nadir
