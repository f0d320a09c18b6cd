// Putting a sparse row in order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace nadir::io {

// Sorts a row by index, and returns an index that it holds twice, if any.
inline std::optional<int32_t> SortRow(std::span<int32_t> indices, std::span<double> values) {
  if (std::adjacent_find(indices.begin(), indices.end(), std::greater_equal()) == indices.end()) {
    return std::nullopt;
  }
  std::vector<std::pair<int32_t, double>> entries(indices.size());
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = {indices[i], values[i]};
  std::sort(entries.begin(), entries.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  for (size_t i = 0; i < entries.size(); ++i) std::tie(indices[i], values[i]) = entries[i];
  const auto repeat = std::adjacent_find(indices.begin(), indices.end());
  return repeat == indices.end() ? std::nullopt : std::optional(*repeat);
}

}  // namespace nadir::io
