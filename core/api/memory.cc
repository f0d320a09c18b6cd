#include "core/api/memory.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/types/catalogue.h"
#include "core/types/column_names.h"

namespace nadir {
namespace {

// Sizes are doubles, whose products cannot overflow.
struct Shape {
  double rows = 0;
  double features = 0;  // After text has become indicators.
  double entries = 0;   // Of the features, as the solver stores them.
  double data_bytes = 0;
  double copy_bytes = 0;  // What each fit builds from the data: indicators, a transpose.
  bool sparse = false;
  bool packed = false;  // Genotypes, which stay at two bits a call.
};

double Bytes(const Values& values) {
  return std::visit([](auto span) { return static_cast<double>(span.size_bytes()); }, values);
}

double Bytes(std::span<const std::string> names) {
  size_t bytes = names.size_bytes();
  for (const std::string& name : names) bytes += name.size();
  return static_cast<double>(bytes);
}

// Counts no further than more classes or folds than any solve takes.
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

void AddTable(const DataOptions& options, const Dataset& dataset, Shape& shape) {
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

Shape ShapeOf(const DataOptions& options, const Dataset& dataset) {
  Shape shape{.rows = static_cast<double>(dataset.rows),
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
  return shape;
}

double Lambdas(const Spec& spec) {
  if (!spec.linear.lambda.empty()) return static_cast<double>(spec.linear.lambda.size());
  return PenaltyName(spec) == "none" ? 1 : static_cast<double>(spec.linear.path.value_or(100));
}

// 0 without cross-validation.
double FoldCount(const Spec& spec, const Dataset& dataset) {
  if (spec.tuning.cv || !spec.tuning.cv_folds)
    return static_cast<double>(spec.tuning.cv.value_or(0));
  return DistinctValues(dataset.Find(*spec.tuning.cv_folds));
}

double Outputs(const Spec& spec, const Dataset& dataset) {
  if (FindProblem(spec.problem)->response != ResponseKind::kManyClasses) return 1;
  const double classes = DistinctValues(dataset.Find(spec.data.target.value_or(dataset.response)));
  // More than this is no set of classes, and validation says so better than a lack of memory.
  return classes > 10'000 ? 1 : classes;
}

bool Selects(const Spec& spec) { return PenaltyName(spec) != "none" && PenaltyName(spec) != "l2"; }

// The fits that a model keeps. Under an L1 penalty the non-zeros rise to about one for each row.
double ModelBytes(const Spec& spec, const Shape& shape, double outputs) {
  const double kept = Selects(spec) ? std::min(shape.features, shape.rows) / 2 : shape.features;
  return 16 * Lambdas(spec) * outputs * kept;
}

// Gram matrices and their factors.
double SquareBytes(const Spec& spec, const Shape& shape, double outputs) {
  const std::string name = spec.solver.algorithm.value_or("auto");
  if (name.ends_with("admm") || name == "alternating-linearization") {
    // The Gram matrix of the shorter side, its shifted copy, a new factor, and the cached ones.
    const double side = std::min(shape.rows, shape.features);
    const double square = side * side;
    if (shape.sparse && (side > 12'000 || square > 100 * shape.entries)) return 0;  // It iterates.
    return 24 * square + 8 * std::min(32 * square, 16e6);
  }
  const bool direct = name == "direct";
  if (direct || PenaltyName(spec) == "none") {
    // The whole problem is factored, unless it is sparse and large.
    const double side = outputs * std::min(shape.rows, shape.features);
    return 28 * std::pow(shape.sparse ? std::min(side, direct ? 12'000.0 : 5'000.0) : side, 2);
  }
  // A working set is up to twice the non-zeros, and a large one is swept rather than factored.
  const double side = outputs * std::min((Selects(spec) ? 2 : 1) * shape.rows, shape.features);
  return 16 * std::min({side * side, 4096.0 * 4096, shape.entries * (shape.sparse ? 1 : 4)});
}

// The work space of one path.
double WorkBytes(const Spec& spec, const Shape& shape, double outputs) {
  const auto history =
      static_cast<double>(spec.solver.algorithm == "lbfgs" ? spec.method.history.value_or(10) : 0);
  const double vectors = outputs * (150 * shape.rows + (100 + 16 * history) * shape.features);
  // Penalised fits sweep a single-precision copy of the working set's columns.
  const double swept = shape.packed || PenaltyName(spec) == "none"
                           ? 0
                           : 4 * std::min(shape.entries, 4 * shape.rows * shape.rows);
  // A stochastic algorithm may copy the entries into rows, and keeps its own record of each
  // variable.
  const bool by_rows = Applies(*FindOption("epochs"), spec.solver.algorithm.value_or("auto"));
  const double stochastic =
      by_rows ? (shape.sparse ? 12 * shape.entries : shape.data_bytes + shape.copy_bytes) +
                    200 * outputs * shape.features
              : 0;
  return shape.copy_bytes + stochastic + vectors + swept + SquareBytes(spec, shape, outputs);
}

int64_t Rounded(double bytes) { return static_cast<int64_t>(std::min(bytes, 0x1p62)); }

}  // namespace

int64_t CountFits(const Spec& spec, const Dataset& given) {
  const Dataset dataset = Respelled(given, ColumnsNamedBy(spec));
  return Rounded(Lambdas(spec) * std::max(FoldCount(spec, dataset), 1.0));
}

int64_t EstimateMemory(const Spec& spec, const Dataset& given, int cores) {
  constexpr double kProcessBytes = 64 << 20;
  const Dataset dataset = Respelled(given, ColumnsNamedBy(spec));
  const Shape shape = ShapeOf(spec.data, dataset);
  const double outputs = Outputs(spec, dataset);
  const auto threads = std::min<int64_t>(cores, spec.solver.threads.value_or(cores));
  // Each thread solves a fold of its own, while the main fit stays.
  const double folds = std::min(FoldCount(spec, dataset), static_cast<double>(threads));
  const double held_out_scores = 16 * std::min(shape.rows * outputs * Lambdas(spec), 2e6);
  return Rounded(kProcessBytes + shape.data_bytes + (1 + folds) * WorkBytes(spec, shape, outputs) +
                 folds * held_out_scores + ModelBytes(spec, shape, outputs));
}

int64_t EstimatePredictionMemory(const Model& model, const Dataset& dataset) {
  const Shape shape = ShapeOf({}, dataset);
  const auto columns = static_cast<double>(model.encoding.labels.size() + 1);
  const auto features = static_cast<double>(model.encoding.features);
  return Rounded(shape.data_bytes + columns * (24 * shape.rows + 8 * features));
}

}  // namespace nadir
