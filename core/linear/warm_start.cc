#include "core/linear/warm_start.h"

#include <unordered_map>

#include "core/types/status.h"

namespace nadir {

absl::StatusOr<Point> WarmStartFrom(const Model& model, const Instance& instance) {
  const Encoding& from = model.encoding;
  const Encoding& to = instance.encoding();
  const Fit& old = model.MainFit();
  if (std::ssize(old.intercept) != instance.form().outputs() || from.labels != to.labels) {
    return Invalid(
        "warm_start: that model predicts something else; give one with the same kind of response");
  }
  const bool by_name = to.kind == InputKind::kTable;
  Indices places = Consecutive(from.features);
  if (by_name) {
    std::unordered_map<std::string, Index> positions;
    for (std::string& name : to.FeatureNames())
      positions.emplace(std::move(name), positions.size());
    const std::vector<std::string> names = from.FeatureNames();
    for (Index& place : places) {
      const auto found = positions.find(names[place]);
      place = found == positions.end() ? to.features : found->second;
    }
  }
  const bool shares_columns =
      std::any_of(places.begin(), places.end(), [&](Index j) { return j < to.features; });
  if (by_name != (from.kind == InputKind::kTable) || (to.features > 0 && !shares_columns)) {
    return Invalid(
        "warm_start: that model has none of this input's columns; give one from the same kind of "
        "data");
  }

  Fit fit{.intercept = old.intercept};
  for (size_t s = 0; s < old.indices.size(); ++s) {
    const Index j = places[old.indices[s] % from.features];
    if (j >= to.features) continue;
    fit.indices.push_back(old.indices[s] / from.features * to.features + j);
    fit.values.push_back(old.values[s]);
  }
  return instance.FromFit(fit);
}

}  // namespace nadir
