// The dense inverse and the determinant of a sparse matrix. Variables with few neighbours are
// eliminated one by one, the fewest first, and only the rest is factored as a dense matrix.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>

#include "core/graphical/graph.h"
#include "core/linalg/square.h"

namespace nadir::graphical {

struct Inverse {
  Indices order;               // The variable at each place.
  Indices places;              // The place of each variable.
  Square<double> matrix;       // By places, in both triangles.
  double log_determinant = 0;  // Of the sparse matrix.
};

// Nothing unless the matrix is positive definite. `on_definite` gets its log determinant as soon as
// that is known, after a third of the work. Interruptible.
std::optional<Inverse> Invert(
    const Graph& graph, absl::FunctionRef<void(double)> on_definite = [](double) {});

// Overwrites the lower triangle with its Cholesky factor. Nothing unless it is positive definite.
std::optional<double> LogDeterminant(BlockRef symmetric);

}  // namespace nadir::graphical
