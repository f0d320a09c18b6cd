#include "core/tuning/holdout.h"

#include <algorithm>
#include <cmath>

#include "core/linalg/visit_order.h"

namespace nadir {

Holdout SplitRows(std::span<const double> weights, std::span<const double> classes, double share,
                  uint64_t seed) {
  const auto class_of = [&](int32_t row) {
    return classes.empty() ? size_t{0} : static_cast<size_t>(classes[row]);
  };
  std::vector<int32_t> rows;
  std::vector<int64_t> quotas;
  for (int32_t row = 0; row < std::ssize(weights); ++row) {
    if (weights[row] <= 0) continue;
    rows.push_back(row);
    quotas.resize(std::max(quotas.size(), class_of(row) + 1));
    ++quotas[class_of(row)];
  }
  // Rounding the running total serves small classes in turn.
  double owed = 0;
  for (int64_t& quota : quotas) {
    owed += share * static_cast<double>(quota);
    quota = std::max<int64_t>(0, std::min<int64_t>(std::llround(owed), quota - 1));
    owed = std::min(owed - static_cast<double>(quota), 0.5);
  }
  std::vector<bool> is_held_out(weights.size());
  VisitOrder order(Order::kShuffled, std::ssize(rows), ~seed);
  for (const int32_t position : order.NextPass())
    is_held_out[rows[position]] = quotas[class_of(rows[position])]-- > 0;
  Holdout split;
  for (const int32_t row : rows)
    (is_held_out[row] ? split.validation : split.training).push_back(row);
  return split;
}

}  // namespace nadir
