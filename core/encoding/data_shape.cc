#include "core/encoding/data_shape.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace nadir {
namespace {

double Bytes(const Values& values) {
  return std::visit([](auto span) { return static_cast<double>(span.size_bytes()); }, values);
}

double Bytes(std::span<const std::string> names) {
  size_t bytes = names.size_bytes();
  for (const std::string& name : names) bytes += name.size();
  return static_cast<double>(bytes);
}

void AddTable(const DataOptions& options, const Dataset& dataset, DataShape& shape) {
  const std::unordered_set<std::string_view> coded(options.categorical.begin(),
                                                   options.categorical.end());
  std::unordered_set<std::string_view> left_out(options.ignore.begin(), options.ignore.end());
  left_out.insert(options.target ? *options.target : dataset.response);
  double indicators = 0;
  for (const Column& column : dataset.columns) {
    if (left_out.contains(column.name)) continue;
    const auto* numbers = std::get_if<Values>(&column.cells);
    if (numbers == nullptr || coded.contains(column.name)) {
      indicators += DistinctValues(&column);
      continue;
    }
    ++shape.features;
    if (options.missing || numbers->index() != 0) shape.copy_bytes += 8 * shape.rows;
  }
  shape.features += indicators;
  const auto columns = static_cast<double>(dataset.columns.size());
  shape.sparse = shape.features > 4 * columns;
  shape.entries = shape.rows * (shape.sparse ? columns : shape.features);
  shape.copy_bytes += shape.sparse ? 24 * shape.entries : 8 * shape.rows * indicators;
}

}  // namespace

DataShape ShapeOf(const DataOptions& options, const Dataset& dataset) {
  DataShape shape{.rows = static_cast<double>(dataset.rows),
                  .features = static_cast<double>(dataset.MatrixColumns())};
  shape.entries = shape.rows * shape.features;
  if (const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix)) {
    shape.data_bytes = Bytes(dense->values);
    // Options that single out columns turn the matrix into a table.
    if (options.missing || !options.ignore.empty() || !options.categorical.empty()) {
      shape.copy_bytes = 8 * shape.entries;
    }
  } else if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    shape.sparse = true;
    shape.entries = static_cast<double>(sparse->indices.size());
    shape.data_bytes = Bytes(sparse->values) + 4 * shape.entries + 8 * shape.rows;
    shape.copy_bytes = 12 * shape.entries;
  } else if (const auto* genotypes = std::get_if<GenotypeMatrix>(&dataset.matrix)) {
    shape.packed = true;
    shape.data_bytes = static_cast<double>(genotypes->calls.size());
    shape.copy_bytes = 2 * (Bytes(genotypes->markers) + Bytes(genotypes->alleles));
  } else {
    AddTable(options, dataset, shape);
  }
  for (const Column& column : dataset.columns) {
    const auto* text = std::get_if<Text>(&column.cells);
    shape.data_bytes +=
        text ? 4 * shape.rows + Bytes(text->levels) : Bytes(std::get<Values>(column.cells));
  }
  for (const auto& [name, array] : dataset.annex.arrays) shape.data_bytes += Bytes(array.values);
  return shape;
}

double DistinctValues(const Column* column) {
  constexpr size_t kEnough = 10'001;
  if (column == nullptr) return 1;
  if (const auto* text = std::get_if<Text>(&column->cells)) {
    return std::max(1.0, static_cast<double>(text->levels.size()));
  }
  const Values& values = std::get<Values>(column->cells);
  std::unordered_set<double> seen;
  for (int64_t row = 0; row < Size(values) && seen.size() < kEnough; ++row) {
    if (const double value = At(values, row); !std::isnan(value)) seen.insert(value);
  }
  return std::max(1.0, static_cast<double>(seen.size()));
}

double FoldCount(const Spec& spec, const Dataset& dataset) {
  if (spec.tuning.cv || !spec.tuning.cv_folds)
    return static_cast<double>(spec.tuning.cv.value_or(0));
  return DistinctValues(dataset.Find(*spec.tuning.cv_folds));
}

}  // namespace nadir
