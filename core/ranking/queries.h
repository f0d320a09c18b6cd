// The rows of a ranking by query, and a sweep over a query's pairs that never lists them.
#pragma once

#include <absl/functional/function_ref.h>

#include "core/linalg/vector.h"

namespace nadir {

struct Item {
  double score = 0;
  int32_t level = 0;  // The place of its relevance among those of its query, from the lowest.
  int32_t row = 0;
};

struct Query {
  Index number = 0;
  int32_t levels = 0;
  std::span<const Item> items;
};

class Queries {
 public:
  // Rows with equal `groups`, which count from 0, form a query. Those of weight 0 are in none.
  Queries(std::span<const int32_t> groups, std::span<const double> relevance,
          std::span<const double> weights);

  Index count() const { return std::ssize(levels_); }
  // Those of one query with unequal relevance.
  double pairs() const { return pairs_; }

  // A copy whose items have these scores, which are finite, and fall by them within each query.
  Queries SortedBy(const Vector& scores) const;

  Query operator[](Index number) const;
  // On several threads.
  void ForEach(absl::FunctionRef<void(const Query&)> visit) const;

 private:
  std::vector<Item> items_;
  Indices starts_;
  std::vector<int32_t> levels_;
  double pairs_ = 0;
};

enum class Partners { kLessRelevant, kMoreRelevant };

// Goes through a sorted query in O(n log levels). The partners of an item are the less relevant
// ones that it leads by less than `margin`. They are gathered in the nodes of a Fenwick tree:
// add(node, item, partner) enters one while at `item`, and read(node, item) gets nodes that hold
// each of the item's partners once. For the more relevant partners, the scores come negated.
template <class Node, Partners Side, class Add, class Read>
void SweepPairs(const Query& query, double margin, const Add& add, const Read& read) {
  const Index size = std::ssize(query.items);
  const auto at = [&](Index k) -> Item {
    if (Side == Partners::kLessRelevant) return query.items[k];
    const Item& item = query.items[size - 1 - k];
    return {-item.score, query.levels - 1 - item.level, item.row};
  };
  thread_local std::vector<Node> tree;
  tree.assign(query.levels, Node());
  for (Index k = 0, next = 0; k < size; ++k) {
    const Item item = at(k);
    for (; next < size && item.score - at(next).score < margin; ++next) {
      const Item partner = at(next);
      for (Index t = partner.level + 1; t < query.levels; t += t & -t) add(tree[t], item, partner);
    }
    for (Index t = item.level; t > 0; t -= t & -t) read(tree[t], item);
  }
}

// Calls sum(row, value) so that the values add up to term(partner's row) over the row's partners.
template <Partners Side, class Term, class Sum>
void SumOverPartners(const Query& query, double margin, const Term& term, const Sum& sum) {
  SweepPairs<double, Side>(
      query, margin, [&](double& node, Item, Item partner) { node += term(partner.row); },
      [&](double node, Item item) { sum(item.row, node); });
}

}  // namespace nadir
