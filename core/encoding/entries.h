// Walking the stored numbers of a dense or sparse matrix, in the order of memory.
#pragma once

#include <cstdint>

#include "core/types/dataset.h"

namespace nadir {

// The numbers of a dense or sparse matrix; null for any other kind.
template <class AnyMatrix>
auto* StoredValues(AnyMatrix& matrix) {
  auto* dense = std::get_if<DenseMatrix>(&matrix);
  auto* sparse = std::get_if<SparseMatrix>(&matrix);
  if (dense) return &dense->values;
  return sparse ? &sparse->values : nullptr;
}

// Calls visit(row, column, position among the stored values).
template <class Visit>
void ForEachEntry(const Dataset& dataset, Visit visit) {
  if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    for (int64_t row = 0; row < dataset.rows; ++row) {
      for (int64_t k = sparse->row_starts[row]; k < sparse->row_starts[row + 1]; ++k) {
        visit(row, sparse->indices[k], k);
      }
    }
    return;
  }
  const auto& dense = std::get<DenseMatrix>(dataset.matrix);
  if (dense.column_major) {
    for (int64_t column = 0, k = 0; column < dense.columns; ++column) {
      for (int64_t row = 0; row < dataset.rows; ++row) visit(row, column, k++);
    }
    return;
  }
  for (int64_t row = 0, k = 0; row < dataset.rows; ++row) {
    for (int64_t column = 0; column < dense.columns; ++column) visit(row, column, k++);
  }
}

}  // namespace nadir
