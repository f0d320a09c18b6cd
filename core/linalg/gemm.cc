#include "core/linalg/gemm.h"

#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/parallel.h"
#include "core/linalg/tile.h"

namespace nadir {
namespace {

// A panel of b stays in the first cache, and a block of a in the second.
constexpr Index kDepth = 256;
constexpr Index kBlockBytes = 384 << 10;
constexpr Index kBlockColumns = 1024;

template <class T>
void AddTile(const T* tall, const T* wide, Index depth, T alpha, T beta, MatrixRef<T> c) {
  using Shape = Tile<T>;
  for (Index j = 0; j < c.cols(); ++j) {
    for (Index i = 0; i < c.rows(); i += Shape::kLanes) __builtin_prefetch(&c(i, j), 1);
  }
  Shape tile;
  tile.Add(tall, wide, depth);
  alignas(64) T sums[Shape::kWidth * Shape::kHeight];
  tile.Spill(sums);
  const auto write = [&](Index height) {
    for (Index j = 0; j < c.cols(); ++j) {
      T* __restrict to = &c(0, j);
      const T* from = sums + j * Shape::kHeight;
      if (beta == 0) {
        for (Index i = 0; i < height; ++i) to[i] = alpha * from[i];
      } else {
        for (Index i = 0; i < height; ++i) to[i] = alpha * from[i] + beta * to[i];
      }
    }
  };
  c.rows() == Shape::kHeight ? write(Shape::kHeight) : write(c.rows());
}

// On one thread. `b` comes transposed.
template <class T>
void MultiplyPart(Strided<T> a, Strided<T> b, MatrixRef<T> c, T alpha, T beta) {
  constexpr Index kHeight = Tile<T>::kHeight;
  constexpr Index kWidth = Tile<T>::kWidth;
  constexpr Index kBlockRows = kBlockBytes / (kDepth * sizeof(T)) / kHeight * kHeight;
  static_assert(kBlockColumns % kWidth == 0);
  // Kept between calls, so that small products allocate nothing.
  thread_local const Buffer<T> tall(kDepth * kBlockRows);
  thread_local const Buffer<T> wide(kDepth * kBlockColumns);
  for (Index left = 0; left < b.rows; left += kBlockColumns) {
    const Index width = std::min(kBlockColumns, b.rows - left);
    for (Index first = 0; first == 0 || first < a.columns; first += kDepth) {
      const Index depth = std::min(kDepth, a.columns - first);
      const auto slice = [&](Strided<T> m) {
        return m.Transposed().Rows(first, depth).Transposed();
      };
      PackPanels<kWidth>(slice(b).Rows(left, width), wide.data());
      for (Index top = 0; top < a.rows; top += kBlockRows) {
        CheckInterrupt();
        const Index height = std::min(kBlockRows, a.rows - top);
        PackPanels<kHeight>(slice(a).Rows(top, height), tall.data());
        for (Index j = 0; j < width; j += kWidth) {
          for (Index i = 0; i < height; i += kHeight) {
            AddTile<T>(tall.data() + i * depth, wide.data() + j * depth, depth, alpha,
                       first == 0 ? beta : 1,
                       c.block(top + i, left + j, std::min(kHeight, height - i),
                               std::min(kWidth, width - j)));
          }
        }
      }
    }
  }
}

}  // namespace

template <class T>
void Gemm(Strided<T> a, Strided<T> b, std::type_identity_t<MatrixRef<T>> c, double alpha,
          double beta) {
  // Each thread packs all of the smaller factor.
  const bool splits_rows = c.rows() >= c.cols();
  const double work = static_cast<double>(c.size()) * static_cast<double>(a.columns + 16) / 8;
  ForEachRange(splits_rows ? c.rows() : c.cols(), work, [&](Range range) {
    const Range rows = splits_rows ? range : Range{0, c.rows()};
    const Range columns = splits_rows ? Range{0, c.cols()} : range;
    MultiplyPart<T>(a.Rows(rows.begin, rows.size()),
                    b.Transposed().Rows(columns.begin, columns.size()),
                    c.block(rows.begin, columns.begin, rows.size(), columns.size()),
                    static_cast<T>(alpha), static_cast<T>(beta));
  });
}

template void Gemm(Strided<float>, Strided<float>, MatrixRef<float>, double, double);
template void Gemm(Strided<double>, Strided<double>, MatrixRef<double>, double, double);

}  // namespace nadir
