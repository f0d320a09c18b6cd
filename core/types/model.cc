#include "core/types/model.h"

#include <fmt/core.h>

#include <array>

namespace nadir {
namespace {

std::string NameWithin(const ColumnEncoding& column, int64_t offset) {
  if (column.levels.empty()) return column.name;
  return column.name + "=" + column.levels[offset + (column.drops_first_level ? 1 : 0)];
}

}  // namespace

std::string_view Name(SolveStatus status) {
  constexpr std::array kNames = {"failed", "optimal",   "stationary", "finished",
                                 "limit",  "cancelled", "infeasible", "unbounded"};
  return kNames.at(static_cast<size_t>(status));
}

std::string_view Name(CertificateKind kind) {
  constexpr std::array kNames = {"duality-gap", "estimated-gap", "stationarity"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string PlaceOnPath(const Fit& fit) {
  std::string place;
  for (const char* name : {"C", "gamma"}) {
    const auto found = fit.quantities.find(name);
    if (found == fit.quantities.end()) continue;
    place += fmt::format("{}{} {:.6g}", place.empty() ? "" : ", ", name, found->second);
  }
  return place.empty() ? fmt::format("lambda {:.6g}", fit.lambda) : place;
}

std::string Encoding::FeatureName(int64_t feature) const {
  if (kind == InputKind::kSparse) return std::to_string(feature + first_index);
  if (kind == InputKind::kGenotypes) return markers[feature];
  for (const ColumnEncoding& column : columns) {
    if (feature < column.FeatureCount()) return NameWithin(column, feature);
    feature -= column.FeatureCount();
  }
  return fmt::format("V{}", feature + 1);
}

std::vector<std::string> Encoding::FeatureNames() const {
  std::vector<std::string> names;
  names.reserve(features);
  for (const ColumnEncoding& column : columns) {
    for (int64_t k = 0; k < column.FeatureCount(); ++k) names.push_back(NameWithin(column, k));
  }
  while (std::ssize(names) < features) names.push_back(FeatureName(std::ssize(names)));
  return names;
}

}  // namespace nadir
