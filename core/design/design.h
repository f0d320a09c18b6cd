// The matrix Z that a model is fitted on: Z_j = (X_j - center_j) / scale_j for each of the p
// features, and then a column of ones. Centring and scaling are implicit.
#pragma once

#include <optional>

#include "core/design/storage.h"

namespace nadir {

struct Standardization {
  bool center = false;
  bool scale = false;
  // A centre and a scale for each feature, to use in place of those of these rows. May be empty.
  // The scale 0 stands for a feature that has never left its centre: it is now measured from there.
  // A negative one leaves the feature to these rows.
  std::span<const double> centers;
  std::span<const double> scales;
};

// Lists of columns are in any order and without repeats. For one thread at a time.
class Design {
 public:
  Design(std::unique_ptr<Storage> storage, const Vector& weights, Standardization how);
  // Keeps a view of `features`.
  Design(const Features& features, const Vector& weights, Standardization how);

  Index rows() const { return rows_; }
  Index columns() const { return scales_.size(); }
  // The column of ones, whose number is also the count of features.
  Index ones() const { return columns() - 1; }
  bool IsSparse() const { return sparse_ != nullptr; }
  const Storage& storage() const { return *storage_; }

  // The first column whose entries, or their squares, are not all finite. If there is one, nothing
  // else may be used.
  std::optional<Index> FirstNotFinite() const;
  // Constant over the rows of positive weight. Its scale is 1, and if centred it is exactly 0.
  bool IsConstant(Index j) const { return constant_[j]; }
  const Vector& centers() const { return centers_; }
  const Vector& scales() const { return scales_; }
  // Z_j = (stored column - offsets[j]) multipliers[j]. The column of ones is stored as zeros.
  const Vector& offsets() const { return offsets_; }
  const Vector& multipliers() const { return multipliers_; }
  // sqrt(sum_i w_i Z_ij^2).
  const Vector& norms() const { return norms_; }
  // The same before the implicit centring: what the rounding in a product is relative to.
  double UncenteredNorm(Index j) const;
  // The stored entries of these columns.
  double Entries(IndexSpan columns) const;

  // Z[:, columns] coefficients.
  Block Multiply(IndexSpan columns, const ConstBlockRef& coefficients) const;
  // Z[rows, columns] coefficients, for rising rows. It treats the matrix as dense.
  Block Multiply(IndexSpan rows, IndexSpan columns, const ConstBlockRef& coefficients) const;
  // Z[:, columns]' vectors.
  Block Correlate(IndexSpan columns, const ConstBlockRef& vectors) const;
  // Z' vectors.
  Block Correlate(const ConstBlockRef& vectors) const { return Correlate(all_, vectors); }
  // Z[rows, columns], for rising rows.
  Block Dense(IndexSpan rows, IndexSpan columns) const;
  Block Dense(IndexSpan columns) const { return Dense(Consecutive(rows_), columns); }
  // tile[r * kTileWidth + c] = Z(rows[r], columns[c]). For any thread; rows must rise.
  void ReadTile(IndexSpan rows, IndexSpan columns, double* tile) const;

  // Z[:, columns]' diag(weights) Z[:, columns]. Interruptible.
  void Gram(IndexSpan columns, const Vector& weights, Precision precision, BlockRef gram) const;
  // A'A for the columns A_b = roots[:, groups[b]] .* Z[:, columns[b]], which may repeat. It treats
  // the matrix as dense. Interruptible.
  void GroupedGram(IndexSpan columns, const ConstBlockRef& roots, IndexSpan groups,
                   Precision precision, BlockRef gram) const;
  // A A' for A = diag(row_roots) Z[rows, columns] diag(column_roots), with rising rows. It treats
  // the matrix as dense. Interruptible.
  Block RowGram(IndexSpan rows, IndexSpan columns, const Vector& row_roots,
                const Vector& column_roots, Precision precision) const;
  // Entry (a, b) is sum_i Z(i, left[a]) weights(i, groups[b]) Z(i, right[b]); `right` may have
  // repeats. Interruptible.
  Block CrossProducts(IndexSpan left, IndexSpan right, const ConstBlockRef& weights,
                      IndexSpan groups) const;

  // The columns roots .* (Z_j - FloatOffset(j)), of features only.
  std::unique_ptr<FloatColumns> ToFloat(IndexSpan columns, const Eigen::VectorXf& roots) const;
  double FloatOffset(Index j) const { return IsSparse() ? -offsets_[j] * multipliers_[j] : 0; }

 private:
  // The positions in `columns` that hold features, and those features.
  struct Stored {
    Indices positions;
    Indices columns;
  };
  Stored StoredPart(IndexSpan columns) const;
  Block SparseCrossProducts(IndexSpan left, IndexSpan right, const ConstBlockRef& weights,
                            IndexSpan groups) const;

  std::unique_ptr<Storage> storage_;
  const SparseStorage* sparse_;  // The storage, if it is one.
  Index rows_;
  double total_weight_;
  Indices all_;
  std::vector<bool> constant_;
  Vector centers_;
  Vector scales_;
  Vector norms_;
  Vector offsets_;
  Vector multipliers_;
};

}  // namespace nadir
