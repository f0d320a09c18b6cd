// Rows as a network reads them: scaled, and in single precision.
#pragma once

#include "core/network/scaling.h"

namespace nadir::network {

struct SparseRow {
  std::span<const int32_t> columns;
  const float* values;
};

// Dense rows are converted as they are read, so the data is not copied. Any thread may read.
class ScaledRows {
 public:
  // Keeps a view of `features`, which are dense by rows, or sparse.
  ScaledRows(const Features& features, const Scaling& scaling);

  Index rows() const { return features_.rows; }
  Index columns() const { return features_.columns; }

  // Writes all the row's columns.
  void Read(Index row, float* out) const;
  // The same, while the row `next` is fetched.
  void Read(Index row, Index next, float* out) const;

  // Whether the scaled rows are sparse, and can be had as such.
  bool IsSparse() const { return !starts_.empty(); }
  SparseRow Sparse(Index row) const {
    return {std::span(columns_).subspan(starts_[row], starts_[row + 1] - starts_[row]),
            values_.data() + starts_[row]};
  }
  // In a typical row.
  double Entries() const;

 private:
  void Compress(std::span<const int32_t> centered);
  float Scaled(Index j, double value) const {
    return static_cast<float>((value - centers_[j]) * multipliers_[j]);
  }

  const Features& features_;
  std::vector<double> centers_;
  std::vector<double> multipliers_;
  std::vector<Index> starts_;
  std::vector<int32_t> columns_;
  std::vector<float> values_;
};

}  // namespace nadir::network
