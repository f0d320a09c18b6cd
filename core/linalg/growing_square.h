// A square matrix that gains and loses rows and columns without moving each time.
#pragma once

#include <algorithm>

#include "core/linalg/buffer.h"
#include "core/linalg/lines.h"

namespace nadir {

class GrowingSquare {
 public:
  using View = Eigen::Map<Block, 0, Eigen::OuterStride<>>;

  Index size() const { return size_; }
  double* column(Index j) const { return data_.data() + j * stride_; }
  Lines<double> columns() const { return Lines<double>(columns_).first(size_); }
  View view() const { return {data_.data(), size_, size_, Eigen::OuterStride<>(stride_)}; }

  // Keeps the entries that still fit. New ones are uninitialised.
  void Resize(Index size) {
    if (size > stride_) {
      GrowingSquare larger;
      // An odd number of cache lines, so that a row does not fall into one cache set.
      larger.stride_ = ((std::max(size + size / 4, stride_ + stride_ / 2) / 8 + 1) | 1) * 8;
      larger.data_ = Buffer<double>(larger.stride_ * larger.stride_);
      for (Index j = 0; j < larger.stride_; ++j) larger.columns_.push_back(larger.column(j));
      larger.size_ = size_;
      larger.view() = view();
      *this = std::move(larger);
    }
    size_ = size;
  }

 private:
  Index size_ = 0;
  Index stride_ = 0;
  Buffer<double> data_;
  std::vector<const double*> columns_;
};

}  // namespace nadir
