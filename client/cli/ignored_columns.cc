#include "client/cli/ignored_columns.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/completion/roles.h"
#include "core/encoding/columns.h"
#include "core/encoding/entries.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

void Blank(const std::vector<int64_t>& columns, GenotypeMatrix& genotypes, Dataset& dataset) {
  std::vector<uint8_t> calls(genotypes.calls.begin(), genotypes.calls.end());
  const int64_t stride = (dataset.rows + 3) / 4;
  for (const int64_t column : columns) std::fill_n(calls.begin() + column * stride, stride, 0);
  genotypes.calls = dataset.Own(std::move(calls));
}

// Which entries a sparse column has is data too, so they go rather than turn to 0.
void Blank(const std::vector<int64_t>& columns, SparseMatrix& sparse, Dataset& dataset) {
  std::visit(
      [&]<class T>(std::span<const T> stored) {
        std::vector<int64_t> row_starts(dataset.rows + 1);
        std::vector<int32_t> indices;
        std::vector<T> values;
        ForEachEntry(dataset, [&](int64_t row, int64_t column, int64_t k) {
          if (std::binary_search(columns.begin(), columns.end(), column)) return;
          ++row_starts[row + 1];
          indices.push_back(static_cast<int32_t>(column));
          values.push_back(stored[k]);
        });
        std::partial_sum(row_starts.begin(), row_starts.end(), row_starts.begin());
        sparse.row_starts = dataset.Own(std::move(row_starts));
        sparse.indices = dataset.Own(std::move(indices));
        sparse.values = dataset.Own(std::move(values));
      },
      sparse.values);
}

void Blank(const std::vector<int64_t>& columns, DenseMatrix& dense, Dataset& dataset) {
  std::visit(
      [&]<class T>(std::span<const T> stored) {
        std::vector<T> values(stored.begin(), stored.end());
        for (const int64_t column : columns) {
          for (int64_t row = 0; row < dataset.rows; ++row) {
            values[dense.column_major ? column * dataset.rows + row
                                      : row * dense.columns + column] = 0;
          }
        }
        dense.values = dataset.Own(std::move(values));
      },
      dense.values);
}

void Blank(const std::vector<int64_t>& /*columns*/, std::monostate /*table*/,
           Dataset& /*dataset*/) {}

// A table of ratings needs its columns of ids and values, and no other.
absl::StatusOr<Spec> IgnoringAllButRatings(const Spec& asked, const Dataset& dataset) {
  if (!FindProblem(asked.problem)->Takes("rows")) return asked;
  NADIR_ASSIGN_OR_RETURN(Spec spec, WithRoles(asked, dataset));
  if (!IsRatings(spec)) return spec;
  for (const Column& column : dataset.columns) spec.data.ignore.push_back(column.name);
  for (int64_t j = 0; j < dataset.MatrixColumns(); ++j)
    spec.data.ignore.push_back(MatrixColumnName(dataset, j));
  return spec;
}

}  // namespace

absl::StatusOr<Dataset> WithoutIgnoredCells(const Spec& asked, Dataset dataset) {
  dataset = Respelled(std::move(dataset), ColumnsNamedBy(asked));
  NADIR_ASSIGN_OR_RETURN(const Spec spec, IgnoringAllButRatings(asked, dataset));
  std::set<std::string> needed = {spec.data.target.value_or(dataset.response)};
  for (const std::string& name : RoleColumns(spec)) needed.insert(name);
  if (FindProblem(spec.problem)->Takes("query"))
    needed.insert(spec.data.query.value_or(kDefaultQueryColumn));
  std::set<std::string> names(spec.data.ignore.begin(), spec.data.ignore.end());
  for (const std::string& name : needed) {
    // A column beside a matrix may have the name of one within it, such as V1.
    if (dataset.IsTable() || dataset.Find(name) == nullptr) names.erase(name);
  }

  const std::span<const float> zeros = dataset.Own(std::vector<float>(dataset.rows));
  for (Column& column : dataset.columns) {
    const bool unused =
        dataset.IsTable() ? names.contains(column.name) : !needed.contains(column.name);
    if (unused) column.cells = zeros;
  }
  NADIR_ASSIGN_OR_RETURN(const std::vector<int64_t> columns,
                         FindPositions(dataset, "ignore", std::vector(names.begin(), names.end())));
  if (!columns.empty()) {
    std::visit([&](auto& matrix) { Blank(columns, matrix, dataset); }, dataset.matrix);
  }
  return dataset;
}

}  // namespace nadir::cli
