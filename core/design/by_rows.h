// Features for the solvers that read a row at a time: dense by rows, or sparse.
#pragma once

#include "core/encoding/features.h"
#include "core/linalg/vector.h"

namespace nadir {

// Takes ownership of `values`, and returns a view that lives as long as any copy of the features.
template <class T>
std::span<const T> Own(Features& features, std::vector<T> values) {
  auto owner = std::make_shared<const std::vector<T>>(std::move(values));
  features.owners.push_back(owner);
  return *owner;
}

inline bool IsSparse(const Features& features) {
  return std::holds_alternative<SparseMatrix>(features.matrix);
}

inline const Values& EntriesOf(const Features& features) {
  if (IsSparse(features)) return std::get<SparseMatrix>(features.matrix).values;
  return std::get<DenseMatrix>(features.matrix).values;
}

// Calls visit(column, value) for each stored entry of the row.
template <class Visit>
void ForEachInRow(const Features& features, Index row, Visit visit) {
  const auto* sparse = std::get_if<SparseMatrix>(&features.matrix);
  std::visit(
      [&](auto values) {
        if (sparse == nullptr) {
          for (Index j = 0; j < features.columns; ++j) visit(j, values[row * features.columns + j]);
          return;
        }
        for (int64_t k = sparse->row_starts[row]; k < sparse->row_starts[row + 1]; ++k)
          visit(sparse->indices[k], values[k]);
      },
      EntriesOf(features));
}

// Any matrix but genotypes. It is a view where it can be.
Features ByRows(Features features);

// A missing call takes its marker's mean. If `means` is empty, it gets those under `weights`.
Features ByRows(const GenotypeMatrix& genotypes, std::span<const double> weights,
                std::vector<double>& means);

// Of all the entries. Not finite if one of them is not.
double SumOfSquares(const Features& features);

// The largest squared norm of a row of positive weight.
double LargestSquare(const Features& features, std::span<const double> weights);

}  // namespace nadir
