// A design's features row by row, for algorithms that visit rows in any order.
#pragma once

#include "core/design/design.h"
#include "core/linalg/lock_free.h"

namespace nadir {

// The entries values[k] in the columns columns[k], which rise. A dense row has null `columns`.
struct Row {
  const int32_t* columns;
  const double* values;
  Index size;
};

// The processor follows a longer stretch by itself.
template <class T>
[[gnu::always_inline]] inline void PrefetchStretch(const T* first, Index count) {
  constexpr Index kLine = 64;
  const Index bytes = std::min<Index>(count * static_cast<Index>(sizeof(T)), 16 * kLine);
  const auto* at = reinterpret_cast<const char*>(first);
  for (Index done = 0; done < bytes; done += kLine) __builtin_prefetch(at + done);
  __builtin_prefetch(at + bytes);
}

// For a sparse row. Unless inlined, a function that only prefetches is optimised away.
[[gnu::always_inline]] inline void Prefetch(const Row& row) {
  PrefetchStretch(row.columns, row.size);
  PrefetchStretch(row.values, row.size);
}

// Row i of Z, without the column of ones, is Read(i) + constants(). Any thread may read.
class Rows {
 public:
  virtual ~Rows() = default;

  virtual bool IsSparse() const = 0;
  // `scratch` has room for a number a feature, and a dense row is written there.
  virtual Row Read(Index i, double* scratch) const = 0;
  // Asks the cache for a row that will be read a few rows from now.
  virtual void Prefetch(Index i) const = 0;
  // The centring that sparse rows leave out. It is 0 for dense rows, for a design that is not
  // centred, and for columns more than half full: those are filled in.
  const Vector& constants() const { return constants_; }

 protected:
  explicit Rows(Index features) : constants_(Vector::Zero(features)) {}
  Vector constants_;
};

// A view of the design, and of its numbers if they are stored by rows. Otherwise it copies them in
// their own precision. Sparse values that are scaled, or are floats, are copied too.
std::unique_ptr<Rows> MakeRows(const Design& design);

template <class Access = OwnAccess>
double Dot(const Row& row, const double* x) {
  if (std::is_same_v<Access, OwnAccess> && row.columns == nullptr) {
    return Eigen::Map<const Vector>(row.values, row.size)
        .dot(Eigen::Map<const Vector>(x, row.size));
  }
  const auto term = [&](Index k) {
    return row.values[k] * Access::Load(x[row.columns != nullptr ? row.columns[k] : k]);
  };
  double sums[2] = {};
  Index k = 0;
  for (; k + 2 <= row.size; k += 2) {
    sums[0] += term(k);
    sums[1] += term(k + 1);
  }
  return sums[0] + sums[1] + (k < row.size ? term(k) : 0);
}

// x += step row.
template <class Access = OwnAccess>
void Axpy(double step, const Row& row, double* __restrict x) {
  if (row.columns == nullptr) {
    for (Index k = 0; k < row.size; ++k) Access::Add(x[k], step * row.values[k]);
  } else {
    for (Index k = 0; k < row.size; ++k) Access::Add(x[row.columns[k]], step * row.values[k]);
  }
}

inline double SquaredNorm(const Row& row) {
  return Eigen::Map<const Vector>(row.values, row.size).squaredNorm();
}

}  // namespace nadir
