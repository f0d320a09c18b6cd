// The matrix A of a two-class problem, in double precision. Row i is signs_i (a_i, 1), so that A x
// holds the margins of x = (w, c). Without an intercept the last column is 0.
#pragma once

#include "core/design/rows.h"
#include "core/svm/binary.h"

namespace nadir {

// Lists of rows are positions among the problem's rows.
class SignedRows {
 public:
  // Keeps views of both. `features` is dense by rows, or sparse with doubles.
  SignedRows(const Features& features, const TwoClasses& classes, bool has_intercept);

  Index rows() const { return std::ssize(all_); }
  Index features() const { return features_.columns; }
  const Indices& all() const { return all_; }
  auto signs() const { return classes_.signs.array(); }
  bool has_intercept() const { return has_intercept_; }
  bool IsSparse() const { return sparse_ != nullptr; }
  double entries() const { return entries_; }
  // The stored entries of a row.
  Index Length(Index i) const;

  // a_i.w for each of these rows and each column w of `vectors`.
  Block Dots(IndexSpan rows, const ConstBlockRef& vectors) const;
  // A[rows] x and A[rows]' factors.
  Array Times(IndexSpan rows, const Vector& x) const;
  Vector Combine(IndexSpan rows, const Array& factors) const;
  // A' factors, at the cost of the rows whose factors are not 0.
  Vector Combine(const Array& factors) const;

  // A free intercept lets a solver measure dense rows from their middle m, which conditions the
  // problem better. Empty otherwise.
  const Vector& center() const { return center_; }
  // m.w, or 0: what the intercept gains when the rows are measured from m.
  double Shift(const Vector& x) const { return center_.dot(x.head(center_.size())); }
  // a_i - m. A dense row is written to `scratch`, which has room for it. For any thread.
  Row Read(Index i, double* scratch) const;
  // The entries of a dense a_i - m in these columns.
  void Read(Index i, Range columns, double* out) const;
  Index ScratchSize() const { return IsSparse() ? 0 : features(); }
  // About the mean of |a_i - m|^2, and above 0.
  double typical_square() const { return typical_square_; }

 private:
  Indices Sample(Index first, Index stride) const;
  void FindCenter();
  // Calls visit(lines) with a pointer to each of these dense rows.
  template <class Visit>
  void VisitLines(IndexSpan rows, const Visit& visit) const;

  const Features& features_;
  const TwoClasses& classes_;
  bool has_intercept_;
  const SparseMatrix* sparse_;
  const double* sparse_values_ = nullptr;
  Indices all_;
  double entries_ = 0;
  Vector center_;
  double typical_square_ = 0;
};

// The positions of the entries for which `holds(i)` is true.
template <class Holds>
Indices Where(Index count, const Holds& holds) {
  Indices found(count + 1);
  Index size = 0;
  for (Index i = 0; i < count; ++i) {
    found[size] = i;
    size += static_cast<Index>(holds(i));
  }
  found.resize(size);
  return found;
}

// values[positions], without the copy of `positions` that Eigen would make.
template <class Values>
Array Pick(const Values& values, IndexSpan positions) {
  return Array::NullaryExpr(std::ssize(positions), [&](Index k) { return values[positions[k]]; });
}

}  // namespace nadir
