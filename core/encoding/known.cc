#include "core/encoding/known.h"

#include <algorithm>
#include <unordered_set>

#include "core/types/online_state.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

InputKind KindOf(const Dataset& inputs) {
  if (inputs.IsTable()) return InputKind::kTable;
  if (std::holds_alternative<DenseMatrix>(inputs.matrix)) return InputKind::kDense;
  return std::holds_alternative<SparseMatrix>(inputs.matrix) ? InputKind::kSparse
                                                             : InputKind::kGenotypes;
}

absl::Status MatchColumns(const Encoding& known, const Dataset& inputs) {
  std::unordered_set<std::string_view> present;
  for (const Column& column : inputs.columns) present.insert(column.name);
  for (const ColumnEncoding& column : known.columns) {
    if (present.erase(column.name) > 0) continue;
    return Invalid(
        "warm_start: that model uses the column {}, which this batch lacks; give every batch the "
        "same columns",
        Quoted(column.name));
  }
  for (const Column& column : inputs.columns) {
    if (!present.contains(column.name)) continue;
    return Invalid("warm_start: that model has no column {}; leave it out with --ignore {}",
                   Quoted(column.name), column.name);
  }
  return absl::OkStatus();
}

// A file shows neither its highest index nor, without an index 0, where its indices start.
void Widen(const Encoding& known, SparseMatrix& matrix, Dataset& owner) {
  if (matrix.first_index > known.first_index) {
    std::vector<int32_t> indices(matrix.indices.begin(), matrix.indices.end());
    for (int32_t& index : indices) ++index;
    matrix.indices = owner.Own(std::move(indices));
    matrix.first_index = known.first_index;
    ++matrix.columns;
  }
  matrix.columns =
      std::max(matrix.columns, known.features + known.first_index - matrix.first_index);
}

}  // namespace

KnownColumns::KnownColumns(const Encoding* known) {
  if (known == nullptr) return;
  for (const ColumnEncoding& column : known->columns) columns_.emplace(column.name, &column);
}

const ColumnEncoding* KnownColumns::Find(std::string_view name) const {
  const auto found = columns_.find(name);
  return found == columns_.end() ? nullptr : found->second;
}

absl::Status MatchKnownInputs(const Encoding& known, Dataset& inputs) {
  if (KindOf(inputs) != known.kind) {
    return Invalid(
        "warm_start: that model learned from another kind of input; give every batch in the same "
        "format, with the same options");
  }
  if (inputs.IsTable()) return MatchColumns(known, inputs);
  if (auto* sparse = std::get_if<SparseMatrix>(&inputs.matrix)) Widen(known, *sparse, inputs);
  if (known.kind != InputKind::kSparse && inputs.MatrixColumns() != known.features) {
    return Invalid("warm_start: that model has {} and this batch has {}; give it the same ones",
                   Counted(known.features, "column"), inputs.MatrixColumns());
  }
  const auto* genotypes = std::get_if<GenotypeMatrix>(&inputs.matrix);
  for (int64_t j = 0; genotypes != nullptr && j < known.features; ++j) {
    if (genotypes->markers[j] == known.markers[j] && genotypes->alleles[j] == known.alleles[j])
      continue;
    return Invalid(
        "warm_start: marker {} is {} {} in that model and {} {} in this batch; give every batch "
        "the same markers and alleles, in the same order",
        j + 1, Quoted(known.markers[j]), Quoted(known.alleles[j]), Quoted(genotypes->markers[j]),
        Quoted(genotypes->alleles[j]));
  }
  return absl::OkStatus();
}

std::vector<int64_t> FeaturePlaces(const Encoding& from, const Encoding& to) {
  std::vector<int64_t> places;
  if ((from.kind == InputKind::kTable) != (to.kind == InputKind::kTable)) {
    places.assign(from.features, -1);
  } else if (to.kind == InputKind::kTable) {
    std::unordered_map<std::string, int64_t> positions;
    int64_t position = 0;
    for (std::string& name : to.FeatureNames()) positions.emplace(std::move(name), position++);
    for (const std::string& name : from.FeatureNames()) {
      const auto found = positions.find(name);
      places.push_back(found == positions.end() ? -1 : found->second);
    }
  } else {
    const int64_t shift = from.kind == to.kind ? from.first_index - to.first_index : 0;
    for (int64_t j = shift; j < from.features + shift; ++j)
      places.push_back(j < to.features ? j : -1);
  }
  return places;
}

SolverState MovedState(const SolverState& state, const Encoding& from, const Encoding& to,
                       int64_t outputs) {
  std::vector<int64_t> places = FeaturePlaces(from, to);
  places.push_back(to.features);
  const int64_t width = std::ssize(places);
  SolverState result;
  for (const auto& [name, values] : state) {
    if (!name.starts_with(kByVariable)) {
      result[name] = values;
    } else if (std::ssize(values) == width * outputs) {
      std::vector<double>& moved = result[name] = std::vector<double>((to.features + 1) * outputs);
      for (int64_t old = 0; old < std::ssize(values); ++old) {
        const int64_t place = places[old % width];
        if (place >= 0) moved[old / width * (to.features + 1) + place] = values[old];
      }
    }
  }
  return result;
}

}  // namespace nadir
