// Products of dense matrices, on packed panels and several threads.
#pragma once

#include "core/linalg/vector.h"

namespace nadir {

// A matrix in memory with any two strides, so that a transpose or a row-major matrix costs nothing.
template <class T>
struct Strided {
  const T* data;
  Index rows;
  Index columns;
  Index row_step;
  Index column_step;

  Strided Transposed() const { return {data, columns, rows, column_step, row_step}; }
  Strided Rows(Index first, Index count) const {
    return {data + first * row_step, count, columns, row_step, column_step};
  }
};

// Of an Eigen matrix, map, block or transpose.
template <class Matrix>
Strided<typename Matrix::Scalar> StridesOf(const Matrix& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(), matrix.colStride()};
}

template <class T>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using MatrixRef = Eigen::Ref<MatrixOf<T>, 0, Eigen::OuterStride<>>;

// c <- alpha a b + beta c, for float and double. At beta 0, c is not read. Interruptible.
template <class T>
void Gemm(Strided<T> a, Strided<T> b, std::type_identity_t<MatrixRef<T>> c, double alpha = 1,
          double beta = 0);

// a b, such as Product(u.transpose(), x).
template <class A, class B>
MatrixOf<typename A::Scalar> Product(const A& a, const B& b) {
  MatrixOf<typename A::Scalar> c(a.rows(), b.cols());
  Gemm(StridesOf(a), StridesOf(b), c);
  return c;
}

}  // namespace nadir
