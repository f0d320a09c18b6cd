#include "core/robust_pca/observed.h"

#include <algorithm>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/entries.h"
#include "core/encoding/missing.h"
#include "core/encoding/remarks.h"
#include "core/nuclear/formulations.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

std::string NameOf(const Dataset& dataset, int64_t column) {
  return dataset.IsTable() ? dataset.columns[column].name : MatrixColumnName(dataset, column);
}

absl::Status CopyTable(const Dataset& dataset, const Indices& kept, ObservedMatrix& matrix) {
  constexpr size_t kMostNotes = 5;
  for (Index j = 0; j < std::ssize(kept); ++j) {
    const Column& column = dataset.columns[kept[j]];
    if (const auto row = FirstNonNumber(column, {})) {
      const Text& text = std::get<Text>(column.cells);
      return Invalid(
          "{}, column {}: {} is not a number; correct the cell, empty it if it is unknown, or "
          "leave the column out with --ignore",
          dataset.Place(*row), Quoted(column.name), Quoted(text.levels[text.codes[*row]]));
    }
    Dataset owner;
    const std::span<const double> numbers = AsNumbers(column, owner);
    matrix.transpose.row(j) = AsVector(numbers);
    if (matrix.notes.size() < kMostNotes && LooksLikeId(column.name, numbers, {})) {
      matrix.notes.push_back(IdRemark(column.name));
    }
  }
  return absl::OkStatus();
}

void CopyMatrix(const Dataset& dataset, const Indices& kept, ObservedMatrix& matrix) {
  Indices places(dataset.MatrixColumns(), -1);
  for (Index j = 0; j < std::ssize(kept); ++j) places[kept[j]] = j;
  if (std::holds_alternative<SparseMatrix>(dataset.matrix)) {
    matrix.transpose.setConstant(kUnknown);
    matrix.notes.emplace_back(
        "Entries that the sparse file leaves out are unknown. If they are zeros, write them out.");
  }
  std::visit(
      [&](auto values) {
        ForEachEntry(dataset, [&](int64_t row, int64_t column, int64_t k) {
          if (places[column] >= 0) matrix.transpose(places[column], row) = values[k];
        });
      },
      *StoredValues(dataset.matrix));
}

// Counts the known entries, and checks their size.
absl::Status Survey(const Dataset& dataset, const Indices& kept, ObservedMatrix& matrix) {
  const auto entries = matrix.transpose.array();
  matrix.known = entries.size() - entries.isNaN().count();
  if (matrix.known == 0) return Invalid("no entry is known; give a matrix with some numbers in it");
  Index row = 0;
  Index column = 0;
  const double largest = entries.isNaN().select(0, entries.abs()).maxCoeff(&column, &row);
  const std::string name = NameOf(dataset, kept[column]);
  if (std::isinf(largest)) return InfiniteCell(dataset, row, name);
  if (largest > kMostDenseScale || (largest > 0 && largest < kLeastDenseScale)) {
    return Invalid(
        "{}, column {}: the largest entry has the size {:g}, outside {:g} to {:g}; multiply the "
        "data by a power of ten",
        dataset.Place(row), Quoted(name), largest, kLeastDenseScale, kMostDenseScale);
  }
  if (matrix.known == entries.size()) return absl::OkStatus();
  const Index empty_rows = entries.isNaN().colwise().all().count();
  const Index empty_columns = entries.isNaN().rowwise().all().count();
  if (empty_rows + empty_columns > 0) {
    matrix.notes.push_back(
        fmt::format("Nothing is known in {} and {}, where the low-rank part is 0.",
                    Counted(empty_rows, "row"), Counted(empty_columns, "column")));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ObservedMatrix> ObserveMatrix(const Spec& spec, const Dataset& dataset) {
  if (std::holds_alternative<GenotypeMatrix>(dataset.matrix)) {
    return Invalid("robust-pca does not read genotypes; give a table, a .npy or a sparse file");
  }
  NADIR_ASSIGN_OR_RETURN(const std::vector<int64_t> ignored,
                         FindPositions(dataset, "ignore", spec.data.ignore));
  const int64_t width = dataset.IsTable() ? std::ssize(dataset.columns) : dataset.MatrixColumns();
  const int64_t columns = width - std::ssize(ignored);
  if (dataset.rows == 0 || columns == 0) {
    return Invalid("the matrix has {} and {}; give at least one of each",
                   Counted(dataset.rows, "row"), Counted(columns, "column"));
  }
  if (static_cast<double>(dataset.rows) * static_cast<double>(columns) > kMostDenseEntries) {
    return Invalid(
        "the matrix is {} x {}, and robust-pca takes at most {:.0f} entries, known or not; take "
        "fewer rows or columns",
        dataset.rows, columns, kMostDenseEntries);
  }
  Indices kept = Consecutive(width);
  std::erase_if(kept,
                [&](Index j) { return std::binary_search(ignored.begin(), ignored.end(), j); });

  ObservedMatrix matrix{.transpose = Block(columns, dataset.rows)};
  if (dataset.IsTable()) {
    NADIR_RETURN_IF_ERROR(CopyTable(dataset, kept, matrix));
  } else {
    CopyMatrix(dataset, kept, matrix);
  }
  NADIR_RETURN_IF_ERROR(Survey(dataset, kept, matrix));
  bool has_names = false;
  for (Index j = 0; j < columns && !has_names; ++j)
    has_names = NameOf(dataset, kept[j]) != PositionName(j);
  for (Index j = 0; j < columns && has_names; ++j)
    matrix.columns.push_back(NameOf(dataset, kept[j]));
  return matrix;
}

}  // namespace nadir
