// Some rows and columns of a design, as a matrix A of their own.
#pragma once

#include "core/design/design.h"

namespace nadir {

class Submatrix {
 public:
  // A view of Z[rows, columns], for rising rows.
  Submatrix(const Design& design, Indices rows, Indices columns);
  // A dense copy of it, followed by the rows mixtures' Z[:, columns].
  Submatrix(const Design& design, IndexSpan rows, IndexSpan columns, const Block& mixtures);

  Index rows() const { return std::ssize(rows_); }
  Index columns() const { return std::ssize(columns_); }
  double Entries() const { return design_->Entries(columns_); }
  // Those of the whole design's columns.
  const Array& norms() const { return norms_; }

  // A x and A'u.
  Array Times(const Array& x) const;
  Array TransposeTimes(const Array& u) const;
  // A' diag(weights) A and A diag(weights) A'. Interruptible.
  Block ColumnGram(const Array& weights) const;
  Block RowGram(const Array& weights) const;

 private:
  // With zeros for the design's other rows.
  Vector Spread(const Array& values) const;

  std::unique_ptr<Design> copy_;
  const Design* design_;
  Array norms_;
  Indices rows_;
  Indices columns_;
};

}  // namespace nadir
