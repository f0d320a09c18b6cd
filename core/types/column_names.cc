#include "core/types/column_names.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

namespace nadir {

std::vector<std::string> RoleColumns(const Spec& spec) {
  std::vector<std::string> names;
  for (const auto& name :
       {spec.data.weights, spec.data.query, spec.data.rows, spec.data.columns, spec.data.values,
        spec.matrix.epsilon_column, spec.tuning.cv_group, spec.tuning.cv_folds}) {
    if (name) names.push_back(*name);
  }
  return names;
}

std::vector<std::string> ColumnsNamedBy(const Spec& spec) {
  std::vector<std::string> names = RoleColumns(spec);
  if (spec.data.target) names.push_back(*spec.data.target);
  for (const auto* list : {&spec.data.ignore, &spec.data.categorical, &spec.linear.unpenalized}) {
    names.insert(names.end(), list->begin(), list->end());
  }
  return names;
}

std::vector<std::string> ColumnsNamedBy(const Model& model) {
  std::vector<std::string> names = ColumnsNamedBy(model.spec);
  names.push_back(model.encoding.response);
  for (const ColumnEncoding& column : model.encoding.columns) names.push_back(column.name);
  return names;
}

Dataset Respelled(Dataset dataset, std::span<const std::string> wanted) {
  absl::flat_hash_set<std::string> absent(wanted.begin(), wanted.end());
  std::vector<Column*> spare;
  for (Column& column : dataset.columns) {
    if (absent.erase(column.name) == 0) spare.push_back(&column);
  }
  struct Pairing {
    std::vector<const std::string*> names;
    std::vector<Column*> columns;
  };
  absl::flat_hash_map<std::string, Pairing> pairings;
  for (const std::string& name : absent)
    pairings[absl::AsciiStrToLower(name)].names.push_back(&name);
  for (Column* column : spare) {
    const auto found = pairings.find(absl::AsciiStrToLower(column->name));
    if (found != pairings.end()) found->second.columns.push_back(column);
  }
  for (const auto& [folded, pairing] : pairings) {
    if (pairing.names.size() != 1 || pairing.columns.size() != 1) continue;
    if (dataset.response == pairing.columns[0]->name) dataset.response = *pairing.names[0];
    pairing.columns[0]->name = *pairing.names[0];
  }
  return dataset;
}

}  // namespace nadir
