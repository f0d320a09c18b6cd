// A data matrix X in the form that it came in. Design centres and scales it.
#pragma once

#include <memory>

#include "core/encoding/features.h"
#include "core/linalg/gram.h"
#include "core/linalg/vector.h"

namespace nadir {

struct Moments {
  Vector means;
  Vector variances;  // Not finite if an entry of the column is not.
};

// Single-precision columns x_s for coordinate descent, by their position s in a list.
class FloatColumns {
 public:
  virtual ~FloatColumns() = default;
  virtual float Dot(Index s, const float* vector) const = 0;
  // vector += step x_s.
  virtual void Add(Index s, float step, float* vector) const = 0;
  // Each column's product with the recipe's roots, and with itself.
  Vector sums;
  Vector squares;

 protected:
  explicit FloatColumns(Index count) : sums(count), squares(count) {}
};

// The columns x_s = roots .* (X_j - centers[j]) multipliers[j], for j = columns[s].
struct ColumnRecipe {
  IndexSpan columns;
  const Vector& centers;
  const Vector& multipliers;
  const Eigen::VectorXf& roots;  // Outlives the FloatColumns.
};

// Lists of columns are in any order and without repeats. One thread at a time may call the
// methods, which use the threads that pay off; only ReadTile may be called from several.
class Storage {
 public:
  virtual ~Storage() = default;

  // Comes first, and once. `weights` sum to 1.
  virtual Moments Measure(const Vector& weights) = 0;
  // Subtracts `amount` from a column, if that can be done precisely and cheaply.
  virtual bool Shift(Index /*column*/, double /*amount*/) { return false; }

  // out += X[:, columns] coefficients.
  virtual void AddProduct(IndexSpan columns, const ConstBlockRef& coefficients,
                          BlockRef out) const = 0;
  // out = X[:, columns]' vectors.
  virtual void Correlate(IndexSpan columns, const ConstBlockRef& vectors, BlockRef out) const = 0;
  // tile[r * kTileWidth + c] = X(rows[r], columns[c]), for rising rows.
  virtual void ReadTile(IndexSpan rows, IndexSpan columns, double* tile) const = 0;
  // A sparse storage leaves out the recipe's centring.
  virtual std::unique_ptr<FloatColumns> ToFloat(const ColumnRecipe& recipe) const = 0;

  // The matrix that the storage was made from, without shifts. Empty for a dense one by columns.
  virtual Matrix Source() const = 0;
  // The bytes that a stored entry takes.
  virtual double EntryBytes() const = 0;
  // What stands in for a missing entry of each column; empty if the storage has none.
  virtual std::vector<double> Imputed() const { return {}; }
};

class SparseStorage : public Storage {
 public:
  virtual Index Entries(Index column) const = 0;
  // out(a, b) = sum_i X(i, left[a]) weights(i, groups[b]) X(i, right[b]).
  virtual void CrossProducts(IndexSpan left, IndexSpan right, const ConstBlockRef& weights,
                             IndexSpan groups, BlockRef out) const = 0;
};

// These keep views of their argument's numbers.
std::unique_ptr<Storage> MakeStorage(Index rows, const DenseMatrix& matrix);
std::unique_ptr<Storage> MakeStorage(Index rows, const ColumnList& matrix);
std::unique_ptr<Storage> MakeStorage(Index rows, const SparseMatrix& matrix);
std::unique_ptr<Storage> MakeStorage(Index rows, const GenotypeMatrix& matrix);
std::unique_ptr<Storage> MakeStorage(Block matrix);

// The row of most weight. Sums of squares are taken around its entries, so that they do not cancel
// and a constant column has exactly no variance.
inline Index PivotRow(const Vector& weights) {
  return std::max_element(weights.begin(), weights.end()) - weights.begin();
}

}  // namespace nadir
