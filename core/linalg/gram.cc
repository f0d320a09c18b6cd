#include "core/linalg/gram.h"

#include <algorithm>

#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/tile.h"

namespace nadir {
namespace {

// The columns are cut into panels of three registers' width. For kDepth rows at a time the panels
// are packed row by row, and each pair of them adds to one square of the lower triangle.
template <class Real>
class GramPart {
 public:
  static constexpr Index kWidth = Tile<Real>::kHeight;
  static constexpr Index kStep = Tile<Real>::kWidth;
  static constexpr Index kDepth = 128;

  // This part computes the rows of squares whose number is `stripe` modulo `stripes`.
  GramPart(Index columns, int stripe, int stripes)
      : columns_(columns),
        panels_((columns + kWidth - 1) / kWidth),
        stripe_(stripe),
        stripes_(stripes),
        packed_(panels_ * kDepth * kWidth) {
    Index squares = 0;
    for (Index i = stripe_; i < panels_; i += stripes_) squares += i + 1;
    sums_ = Buffer<double>(squares * kWidth * kWidth);
    std::fill_n(sums_.data(), squares * kWidth * kWidth, 0.0);
  }

  void AddRows(Range rows, TileReader read) {
    for (Index start = rows.begin; start < rows.end; start += kDepth) {
      CheckInterrupt();
      const Range block{start, std::min(start + kDepth, rows.end)};
      PackPanels(block, read);
      ForEachSquare([&](Index i, Index j, double* square) {
        for (Index c = 0; c < WidthOf(i); c += kStep) {
          AddSliver(Panel(j), Panel(i) + c, block.size(), square + c * kWidth);
        }
      });
    }
  }

  // Adds to the upper triangle, and to some entries just below the diagonal.
  void AddTo(BlockRef& gram) const {
    ForEachSquare([&](Index i, Index j, const double* square) {
      gram.block(j * kWidth, i * kWidth, WidthOf(j), WidthOf(i)) +=
          Eigen::Map<const Block>(square, kWidth, kWidth).topLeftCorner(WidthOf(j), WidthOf(i));
    });
  }

 private:
  Real* Panel(Index i) const { return packed_.data() + i * kDepth * kWidth; }
  Index WidthOf(Index i) const { return std::min(kWidth, columns_ - i * kWidth); }

  template <class Visit>
  void ForEachSquare(const Visit& visit) const {
    double* square = sums_.data();
    for (Index i = stripe_; i < panels_; i += stripes_) {
      for (Index j = 0; j <= i; ++j, square += kWidth * kWidth) visit(i, j, square);
    }
  }

  void PackPanels(Range rows, TileReader read) {
    alignas(64) double buffer[kDepth * kTileWidth];
    for (Index first = 0; first < panels_ * kWidth; first += kTileWidth) {
      Real* packed = Panel(first / kWidth) + first % kWidth;
      double* tile = buffer;
      if constexpr (std::is_same_v<Real, double>) tile = packed;
      if (first + kTileWidth > columns_) std::fill_n(tile, kDepth * kTileWidth, 0.0);
      if (first < columns_) read(rows, {first, std::min(first + kTileWidth, columns_)}, tile);
      if constexpr (std::is_same_v<Real, float>) {
        for (Index r = 0; r < rows.size(); ++r) {
          std::copy_n(tile + r * kTileWidth, kTileWidth, packed + r * kWidth);
        }
      }
    }
  }

  // sums(a, b) += sum_r panel[r][a] sliver[r][b].
  static void AddSliver(const Real* panel, const Real* sliver, Index depth, double* sums) {
    for (Index k = 0; k < kStep * kWidth; k += 8) __builtin_prefetch(sums + k, 1);
    Tile<Real> tile;
    tile.Add(panel, sliver, depth, kWidth);
    Real spilled[kStep * kWidth];
    tile.Spill(spilled);
    for (Index k = 0; k < kStep * kWidth; ++k) sums[k] += spilled[k];
  }

  Index columns_;
  Index panels_;
  int stripe_;
  int stripes_;
  Buffer<Real> packed_;
  Buffer<double> sums_;
};

template <class Real>
void AddUpperTriangle(Index rows, TileReader read, BlockRef& gram) {
  const Index columns = gram.cols();
  const auto entries = static_cast<double>(gram.size());
  const int parts =
      PartsFor(static_cast<double>(rows) * (entries / 16 + static_cast<double>(columns)));
  // Threads share out the rows while a triangle each is cheap, and else the triangle.
  const bool split_rows = entries * parts <= 8e6 && rows >= 2 * columns;
  std::vector<std::unique_ptr<GramPart<Real>>> pieces(parts);
  ForEachPart(parts, [&](int part) {
    pieces[part] =
        std::make_unique<GramPart<Real>>(columns, split_rows ? 0 : part, split_rows ? 1 : parts);
    pieces[part]->AddRows(split_rows ? PartOf(rows, part, parts) : Range{0, rows}, read);
  });
  for (const auto& piece : pieces) piece->AddTo(gram);
}

}  // namespace

void ComputeGram(Index rows, TileReader read, Precision precision, BlockRef gram) {
  gram.setZero();
  if (precision == Precision::kSingle) {
    AddUpperTriangle<float>(rows, read, gram);
  } else {
    AddUpperTriangle<double>(rows, read, gram);
  }
  MirrorUpperTriangle(gram);
}

void MirrorUpperTriangle(BlockRef square, Index first_column) {
  constexpr Index kBand = 16;
  for (Index band = first_column; band < square.cols(); band += kBand) {
    const Index end = std::min(band + kBand, square.cols());
    for (Index j = 0; j < end; ++j) {
      for (Index i = std::max(band, j + 1); i < end; ++i) square(i, j) = square(j, i);
    }
  }
}

}  // namespace nadir
