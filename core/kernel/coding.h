// How rows are written for kernel products: sparse, centred, or as small integers.
#pragma once

#include <optional>

#include "core/svm/binary.h"

namespace nadir::kernel {

// Pixels, counts and indicators are centres + step q for 16-bit integers q, whose products are
// exact and twice as fast as those of floats.
struct Lattice {
  double step = 1;
  // No row is further than this from its integers, in units of 1 / sqrt(gamma).
  double error = 0;
  // Whether that is only the rounding of doubles.
  bool is_exact = true;
};

class Table;

struct Coding {
  Kernel kernel;
  bool is_sparse = false;
  // Taken from dense rows. Zero for the polynomial kernel, which a shift would change.
  Vector centers;
  std::optional<Lattice> lattice;
  // The columns that sparse rows use, rising, where these are few of all. Otherwise empty.
  std::vector<int32_t> used_columns;
  // gamma |row - centers|^2 for each row.
  Vector squares;
  // The multiply-adds in a product of two rows: on average, and at most.
  double mean_depth = 0;
  Index most_depth = 0;
  // If there is one, values are read from it, and only its rows may be used.
  std::shared_ptr<const Table> table;

  bool UsesIntegers(bool is_single) const { return lattice && (is_single || lattice->is_exact); }
};

// For these rows, and for `others` of the same columns unless that is null.
Coding ChooseCoding(const Kernel& kernel, const Features& features,
                    const Features* others = nullptr);

// Whether this many stored entries are multiplied as sparse rows.
inline bool StaysSparse(double rows, double columns, double entries) {
  return entries < 0.2 * rows * columns;
}

// rows[positions].
inline Indices Pick(IndexSpan rows, IndexSpan positions) {
  Indices picked;
  for (const Index k : positions) picked.push_back(rows[k]);
  return picked;
}

// row <- all columns of row i.
void ReadRow(const Features& features, Index i, Vector& row);

// From the differences, so that no large number cancels.
double SquaredDistance(const Features& first, Index i, const Features& second, Index j);

}  // namespace nadir::kernel
