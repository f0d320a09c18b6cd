#include "core/nuclear/known_entries.h"

#include <algorithm>

namespace nadir {

KnownEntries Transposed(const KnownEntries& entries) {
  KnownEntries result{entries.columns, entries.rows, std::vector<int64_t>(entries.columns + 1),
                      std::vector<int32_t>(entries.size()), Vector(entries.size())};
  for (const int32_t column : entries.indices) ++result.starts[column + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<int64_t> next = result.starts;
  for (Index row = 0; row < entries.rows; ++row) {
    for (int64_t k = entries.starts[row]; k < entries.starts[row + 1]; ++k) {
      const int64_t place = next[entries.indices[k]]++;
      result.indices[place] = static_cast<int32_t>(row);
      result.values[place] = entries.values[k];
    }
  }
  return result;
}

Range RowsOfPart(const KnownEntries& entries, int part, int parts) {
  constexpr int64_t kEntriesForARow = 6;  // What a row costs besides its entries.
  const int64_t* starts = entries.starts.data();
  const auto cut = [&](int at) {
    const int64_t work = (entries.size() + kEntriesForARow * entries.rows) * at / parts;
    const auto is_before = [&](const int64_t& start) {
      return start + kEntriesForARow * (&start - starts) < work;
    };
    return std::partition_point(starts, starts + entries.rows, is_before) - starts;
  };
  return {cut(part), cut(part + 1)};
}

}  // namespace nadir
