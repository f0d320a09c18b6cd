// A dense square matrix whose columns are padded to whole registers, and aligned.
#pragma once

#include "core/linalg/buffer.h"
#include "core/linalg/vector.h"

namespace nadir {

// Uninitialised.
template <class Real>
class Square {
 public:
  using View = Eigen::Map<Eigen::Matrix<Real, -1, -1>, 0, Eigen::OuterStride<>>;
  static constexpr Index kLine = 64 / sizeof(Real);

  Square() = default;
  // An odd number of cache lines, so that a row does not fall into one cache set.
  explicit Square(Index size)
      : size_(size), stride_(((size + kLine - 1) / kLine | 1) * kLine), data_(stride_ * size) {}

  Index size() const { return size_; }
  Index stride() const { return stride_; }
  Real* column(Index j) const { return data_.data() + j * stride_; }
  View view() const { return {data_.data(), size_, size_, Eigen::OuterStride<>(stride_)}; }

 private:
  Index size_ = 0;
  Index stride_ = 0;
  Buffer<Real> data_;
};

}  // namespace nadir
