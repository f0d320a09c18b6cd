#include "core/ranking/queries.h"

#include <algorithm>
#include <utility>

#include "core/linalg/interrupt.h"
#include "core/linalg/parallel.h"

namespace nadir {
namespace {

void SortByScore(std::span<Item> items) {
  std::sort(items.begin(), items.end(),
            [](const Item& a, const Item& b) { return a.score > b.score; });
}

}  // namespace

Queries::Queries(std::span<const int32_t> groups, std::span<const double> relevance,
                 std::span<const double> weights) {
  Indices next(*std::max_element(groups.begin(), groups.end()) + 1);
  for (size_t row = 0; row < groups.size(); ++row) {
    if (weights[row] > 0) ++next[groups[row]];
  }
  starts_ = {0};
  for (Index& size : next) {
    if (size > 0) starts_.push_back(starts_.back() + std::exchange(size, starts_.back()));
  }
  items_.resize(starts_.back());
  for (int32_t row = 0; row < std::ssize(groups); ++row) {
    if (weights[row] > 0) items_[next[groups[row]]++] = {relevance[row], 0, row};
  }
  for (size_t number = 0; number + 1 < starts_.size(); ++number) {
    const std::span<Item> items(&items_[starts_[number]], starts_[number + 1] - starts_[number]);
    SortByScore(items);
    int32_t level = 0;
    Index below = 0;
    for (Index k = std::ssize(items) - 2; k >= 0; --k) {
      if (items[k].score > items[k + 1].score) {
        ++level;
        below = std::ssize(items) - 1 - k;
      }
      items[k].level = level;
      pairs_ += static_cast<double>(below);
    }
    levels_.push_back(level + 1);
  }
}

Queries Queries::SortedBy(const Vector& scores) const {
  Queries sorted = *this;
  ForEach([&](const Query& query) {
    const std::span<Item> items(&sorted.items_[starts_[query.number]], query.items.size());
    for (Item& item : items) item.score = scores[item.row];
    SortByScore(items);
  });
  return sorted;
}

Query Queries::operator[](Index number) const {
  return {number, levels_[number],
          std::span(items_).subspan(starts_[number], starts_[number + 1] - starts_[number])};
}

void Queries::ForEach(absl::FunctionRef<void(const Query&)> visit) const {
  const Index size = std::ssize(items_);
  // A thread takes the queries that start within its range.
  ForEachRange(size, 30.0 * static_cast<double>(size), [&](Range range) {
    CheckInterrupt();
    auto start = std::lower_bound(starts_.begin(), starts_.end(), range.begin);
    for (; *start < range.end; ++start) visit((*this)[start - starts_.begin()]);
  });
}

}  // namespace nadir
