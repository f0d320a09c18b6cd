#include "core/types/dataset.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "core/types/status.h"

namespace nadir {
namespace {

absl::Status CheckMatrix(std::monostate /*none*/, int64_t /*rows*/) { return absl::OkStatus(); }

absl::Status CheckMatrix(const DenseMatrix& matrix, int64_t rows) {
  if (Size(matrix.values) != rows * matrix.columns) {
    return Invalid("dense.values: {} rows of {} columns need {} values, not {}", rows,
                   matrix.columns, rows * matrix.columns, Size(matrix.values));
  }
  return absl::OkStatus();
}

absl::Status CheckMatrix(const SparseMatrix& matrix, int64_t rows) {
  const auto& starts = matrix.row_starts;
  if (std::ssize(starts) != rows + 1 || starts.front() != 0 ||
      starts.back() != std::ssize(matrix.indices) ||
      !std::is_sorted(starts.begin(), starts.end())) {
    return Invalid("sparse.row_starts: needs {} values that rise from 0 to the {} indices",
                   rows + 1, matrix.indices.size());
  }
  if (Size(matrix.values) != std::ssize(matrix.indices)) {
    return Invalid("sparse.values: has {} values for {} indices", Size(matrix.values),
                   matrix.indices.size());
  }
  if (matrix.first_index != 0 && matrix.first_index != 1) {
    return Invalid("sparse.first_index: must be 0 or 1, not {}", matrix.first_index);
  }
  for (int64_t row = 0; row < rows; ++row) {
    int32_t previous = -1;
    for (int64_t entry = starts[row]; entry < starts[row + 1]; ++entry) {
      const int32_t index = matrix.indices[entry];
      if (index <= previous || index >= matrix.columns) {
        return Invalid(
            "sparse.indices: row {} has index {}; a row's indices must rise, from 0 to "
            "at most {}",
            row + 1, index, matrix.columns - 1);
      }
      previous = index;
    }
  }
  return absl::OkStatus();
}

absl::Status CheckMatrix(const GenotypeMatrix& matrix, int64_t rows) {
  const int64_t bytes = (rows + 3) / 4 * matrix.columns;
  if (std::ssize(matrix.calls) != bytes) {
    return Invalid("genotypes.calls: {} people and {} markers need {} bytes, not {}", rows,
                   matrix.columns, bytes, matrix.calls.size());
  }
  if (std::ssize(matrix.markers) != matrix.columns ||
      std::ssize(matrix.alleles) != matrix.columns) {
    return Invalid("genotypes.markers: needs an id and alleles for each of the {} markers",
                   matrix.columns);
  }
  return absl::OkStatus();
}

absl::Status CheckColumn(const Column& column, int64_t rows) {
  const auto* text = std::get_if<Text>(&column.cells);
  const int64_t size = text ? std::ssize(text->codes) : Size(std::get<Values>(column.cells));
  if (size != rows) {
    return Invalid("columns: '{}' has {} values for {} rows", column.name, size, rows);
  }
  if (text == nullptr) return absl::OkStatus();
  const auto outside = [&](int32_t code) { return code < -1 || code >= std::ssize(text->levels); };
  if (std::any_of(text->codes.begin(), text->codes.end(), outside)) {
    return Invalid("columns: '{}' has a code outside its {} levels", column.name,
                   text->levels.size());
  }
  const absl::flat_hash_set<std::string_view> distinct(text->levels.begin(), text->levels.end());
  if (distinct.size() != text->levels.size()) {
    return Invalid("columns: '{}' lists a level twice", column.name);
  }
  return absl::OkStatus();
}

}  // namespace

int64_t Dataset::MatrixColumns() const {
  return std::visit(
      [](const auto& held) -> int64_t {
        if constexpr (requires { held.columns; }) return held.columns;
        return 0;
      },
      matrix);
}

const Column* Dataset::Find(std::string_view name) const {
  const auto found = std::find_if(columns.begin(), columns.end(),
                                  [&](const Column& column) { return column.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

std::string Dataset::Place(int64_t row) const {
  return lines.empty() ? fmt::format("row {}", row + 1) : fmt::format("line {}", lines[row]);
}

absl::Status CheckStructure(const Dataset& dataset) {
  if (dataset.rows < 1 || dataset.rows > kMaxDimension) {
    return Invalid("rows: must be from 1 to {}, not {}", kMaxDimension, dataset.rows);
  }
  const int64_t width = dataset.IsTable() ? std::ssize(dataset.columns) : dataset.MatrixColumns();
  if (width < 1 || width > kMaxDimension) {
    return Invalid("columns: must be from 1 to {}, not {}", kMaxDimension, width);
  }
  NADIR_RETURN_IF_ERROR(std::visit(
      [&](const auto& matrix) { return CheckMatrix(matrix, dataset.rows); }, dataset.matrix));
  absl::flat_hash_set<std::string_view> names;
  for (const Column& column : dataset.columns) {
    if (column.name.empty() || !names.insert(column.name).second) {
      return Invalid("columns: the name '{}' is empty or used twice", column.name);
    }
    NADIR_RETURN_IF_ERROR(CheckColumn(column, dataset.rows));
  }
  for (const auto& [name, array] : dataset.annex.arrays) {
    if (!array.IsSound()) {
      return Invalid("arrays: the shape of '{}' does not suit its {} values", name, array.size());
    }
  }
  if (!dataset.response.empty() && !names.contains(dataset.response)) {
    return Invalid("response: there is no column '{}'", dataset.response);
  }
  return absl::OkStatus();
}

}  // namespace nadir
