// Finding the columns that options name, in a table or in a matrix.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/dataset.h"

namespace nadir {

// The name of a column that has none of its own: V1 at position 0.
std::string PositionName(int64_t position);
// The reverse, for any width.
std::optional<int64_t> NamedPosition(std::string_view name);

// What users call a column of the dataset's matrix: V3, a LIBSVM index or a marker's id.
std::string MatrixColumnName(const Dataset& dataset, int64_t column);

// The given columns of a dense matrix, as a table's. Copies, if needed, go to `owner`.
std::vector<Column> DenseColumns(const DenseMatrix& matrix, int64_t rows,
                                 std::span<const int64_t> positions, Dataset& owner);

// One of dataset.columns, else a column of a dense matrix.
std::optional<Column> FindColumn(const Dataset& dataset, std::string_view name, Dataset& owner);

// "the columns are a, b, c"
std::string DescribeColumns(const Dataset& dataset);

// The error for an option that names a column which is not there.
absl::Status UnknownColumn(const Dataset& dataset, std::string_view option, std::string_view name);

// The columns of the table, or else of the matrix, that `names` lists, rising. A name of a column
// beside the matrix is passed over.
absl::StatusOr<std::vector<int64_t>> FindPositions(const Dataset& dataset, std::string_view option,
                                                   std::span<const std::string> names);

}  // namespace nadir
