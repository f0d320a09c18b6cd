#include "core/piecewise/estimate.h"

#include <algorithm>

namespace nadir {

bool Estimate::AddColumns(const Penalty& penalty, double lambda, const Point& point,
                          const Vector& gradient, double threshold) {
  const Vector dense = point.Dense(penalty.columns());
  const bool selects = penalty.shape().L1(lambda, 0) > 0;
  Indices needed;
  std::vector<std::pair<double, Index>> pulls;
  for (Index j = 0; j < dense.size(); ++j) {
    if (penalty.IsPinned(j) || std::binary_search(columns.begin(), columns.end(), j)) continue;
    if (!selects || !penalty.IsPenalized(j) || dense[j] != 0) {
      needed.push_back(j);
    } else if (const double pull = penalty.Pull(j, gradient[j]); pull > 0.7 * threshold) {
      pulls.emplace_back(pull, j);
    }
  }
  std::sort(pulls.begin(), pulls.end(), std::greater());
  if (needed.empty() && (pulls.empty() || pulls[0].first <= threshold)) return false;

  columns.insert(columns.end(), needed.begin(), needed.end());
  // Among many columns, which are dear, fewer are taken on the chance that they will be needed.
  const auto is_pulled = [&](const auto& pull) { return pull.first > threshold; };
  const size_t pulled = std::count_if(pulls.begin(), pulls.end(), is_pulled);
  const size_t spare = 64 + std::min(columns.size() / 2, pulled + 128 + columns.size() / 8);
  pulls.resize(std::min(pulls.size(), spare));
  for (const auto& pull : pulls) columns.push_back(pull.second);
  std::sort(columns.begin(), columns.end());
  values = Gather(dense, columns);
  terms.clear();
  for (const Index j : columns) terms.push_back(penalty.At(j, lambda));
  return true;
}

}  // namespace nadir
