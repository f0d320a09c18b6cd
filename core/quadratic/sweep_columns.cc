#include "core/quadratic/sweep_columns.h"

#include <algorithm>

namespace nadir {

// Columns of one length go together, so that branches are predictable. Among them the order is
// scrambled: neighbours in a file are often correlated, and visiting them in turn is slow.
Indices SweepOrder(const Design& design, IndexSpan columns) {
  std::vector<std::pair<uint64_t, Index>> order;
  for (Index s = 0; s < std::ssize(columns); ++s) {
    if (columns[s] == design.ones()) continue;
    const auto entries = static_cast<uint64_t>(design.Entries(columns.subspan(s, 1)));
    const uint64_t hash = static_cast<uint64_t>(columns[s]) * 0x9E3779B97F4A7C15 >> 32;
    order.emplace_back(entries << 32 | hash, s);
  }
  std::sort(order.begin(), order.end());
  Indices positions;
  positions.reserve(order.size());
  for (const auto& [key, s] : order) positions.push_back(s);
  return positions;
}

SweepColumns::SweepColumns(const Design& design, const Vector& weights, IndexSpan columns,
                           IndexSpan positions, bool has_intercept)
    : design_(design),
      columns_(positions.size()),
      has_intercept_(has_intercept),
      roots_(weights.cwiseSqrt().cast<float>()),
      total_weight_(std::max(weights.sum(), std::numeric_limits<double>::min())) {
  for (size_t s = 0; s < positions.size(); ++s) columns_[s] = columns[positions[s]];
  floats_ = design.ToFloat(columns_, roots_);
}

double SweepColumns::Curvature(Index slot) const {
  const double square = floats_->squares[slot];
  const double floor = 1e-6 * square + 1e-10 * std::pow(design_.norms()[columns_[slot]], 2);
  return std::max(square - Sum(slot) * Sum(slot) / total_weight_, floor);
}

double SweepColumns::Work(Index slot) const {
  constexpr double kVisitWork = 20;  // What a visit costs apart from the column's entries.
  return design_.Entries({&columns_[slot], 1}) + kVisitWork;
}

}  // namespace nadir
