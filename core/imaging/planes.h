// The arrays of image restoration. An image has a plane for each channel. A field has a vector for
// each sample: the planes of its parts across, and then those of its parts down.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "core/linalg/buffer.h"
#include "core/linalg/sum_over_ranges.h"
#include "core/types/image.h"

namespace nadir::imaging {

// Calls task(range) on ranges that cover [0, count), for a few operations on each position.
template <class Task>
void ForEachStretch(int64_t count, const Task& task) {
  ForEachRange(count, 4.0 * static_cast<double>(count), task);
}

// Calls visit(i) for each i < count. The calls must not depend on each other.
template <class Visit>
void ForEachSample(int64_t count, const Visit& visit) {
  ForEachStretch(count, [&](Range range) {
    const Visit own = visit;  // No store can change what a copy has captured.
#pragma omp simd
    for (int64_t i = range.begin; i < range.end; ++i) own(i);
  });
}

// The sum of term(i) over i < count.
template <class Term>
double SumOverSamples(int64_t count, const Term& term) {
  return SumOverRanges(count, 4.0 * static_cast<double>(count), [&](Range range) {
    constexpr int64_t kSums = 16;  // Side by side, so that the loop is vectorised.
    std::array<double, kSums> sums{};
    int64_t i = range.begin;
    for (; i + kSums <= range.end; i += kSums) {
#pragma omp simd
      for (int64_t k = 0; k < kSums; ++k) sums[k] += term(i + k);
    }
    for (; i < range.end; ++i) sums[0] += term(i);
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  });
}

// Numbers that copies and tensors share. They start uninitialised.
template <class Real>
class Planes {
 public:
  Planes() = default;
  explicit Planes(int64_t count) : count_(count), buffer_(std::make_shared<Buffer<Real>>(count)) {}

  static Planes Zeros(int64_t count) {
    Planes zeros(count);
    ForEachSample(count, [to = zeros.data()](int64_t i) { to[i] = 0; });
    return zeros;
  }
  static Planes CopyOf(const Values& values) {
    Planes copy(Size(values));
    std::visit(
        [&](auto from) {
          ForEachSample(copy.size(), [from = from.data(), to = copy.data()](int64_t i) {
            to[i] = static_cast<Real>(from[i]);
          });
        },
        values);
    return copy;
  }

  Real* data() const { return buffer_->data(); }
  int64_t size() const { return count_; }
  std::span<const Real> span() const { return {data(), static_cast<size_t>(count_)}; }
  bool IsShared() const { return buffer_.use_count() > 1; }

  // The numbers from `first` on, which must not change while the tensor lives.
  Tensor AsImage(const ImageShape& shape, int64_t first = 0) const {
    return {{shape.channels, shape.height, shape.width},
            span().subspan(first, shape.samples()),
            buffer_};
  }
  Tensor AsField(const ImageShape& shape, int64_t first = 0) const {
    return {{2, shape.channels, shape.height, shape.width},
            span().subspan(first, 2 * shape.samples()),
            buffer_};
  }

 private:
  int64_t count_ = 0;
  std::shared_ptr<Buffer<Real>> buffer_;
};

// |a - b|^2.
inline double SquaredDistance(const Values& a, const Values& b) {
  return std::visit(
      [](auto first, auto second) {
        return SumOverSamples(std::ssize(first), [x = first.data(), y = second.data()](int64_t i) {
          const double difference = static_cast<double>(x[i]) - y[i];
          return difference * difference;
        });
      },
      a, b);
}

// A restored image u, and the dual point that bounds its error.
struct Estimate {
  Tensor image;
  Tensor field;     // p, within the unit ball at each pixel.
  Tensor residual;  // For deblurring, q: nearly f - k * u, and nearly such that H'q = lambda G'p.
};

}  // namespace nadir::imaging
