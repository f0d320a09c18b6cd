#pragma once

#include <numeric>
#include <vector>

#include "core/linalg/parallel.h"

namespace nadir {

// ForEachRange for a task that returns something to add up. One thread count gives the same bits.
template <class Task>
auto SumOverRanges(int64_t count, double work, const Task& task) {
  using Sum = decltype(task(Range()));
  const int parts = PartsFor(work);
  std::vector<Sum> sums(parts);
  ForEachPart(parts, [&](int part) { sums[part] = task(PartOf(count, part, parts)); });
  return std::accumulate(sums.begin(), sums.end(), Sum());
}

}  // namespace nadir
