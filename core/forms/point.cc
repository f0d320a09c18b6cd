#include "core/forms/point.h"

#include <algorithm>

namespace nadir {

Point Point::Of(IndexSpan variables, const Vector& values) {
  std::vector<std::pair<Index, double>> entries;
  for (Index s = 0; s < values.size(); ++s) {
    if (values[s] != 0) entries.emplace_back(variables[s], values[s]);
  }
  if (!std::is_sorted(entries.begin(), entries.end())) std::sort(entries.begin(), entries.end());
  Point point{Indices(entries.size()), Vector(entries.size())};
  for (Index s = 0; s < point.values.size(); ++s) {
    std::tie(point.variables[s], point.values[s]) = entries[s];
  }
  return point;
}

Point Point::Of(const Vector& dense) {
  Point point;
  point.variables.reserve((dense.array() != 0).count());
  for (Index j = 0; j < dense.size(); ++j) {
    if (dense[j] != 0) point.variables.push_back(j);
  }
  point.values = Gather(dense, point.variables);
  return point;
}

Vector Point::Dense(Index size) const {
  Vector dense = Vector::Zero(size);
  for (Index s = 0; s < values.size(); ++s) dense[variables[s]] = values[s];
  return dense;
}

}  // namespace nadir
