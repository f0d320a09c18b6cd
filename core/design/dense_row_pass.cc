// The copy is a row of bands. A band holds four registers' worth of rows, column by column, so that
// neither narrow data nor several outputs waste a lane.
#include <algorithm>
#include <bit>

#include "core/design/row_pass.h"
#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/tile.h"

namespace nadir {
namespace {

using Pack = simd::Pack<float>;
using Floats = Eigen::MatrixXf;
constexpr Index kLanes = simd::kLanes<float>;
constexpr Index kPacks = 4;
constexpr Index kBand = kPacks * kLanes;
constexpr Index kSlabBytes = 400 << 10;

// Calls tile(first output, count as a compile-time constant) until the outputs are covered.
template <int Most = (simd::kRegisters - kPacks - 2) / kPacks, class Tile>
void ForEachOutputTile(Index first, Index outputs, const Tile& tile) {
  for (; first + Most <= outputs; first += Most) tile(first, std::integral_constant<int, Most>());
  if constexpr (Most > 1) ForEachOutputTile<Most - 1>(first, outputs, tile);
}

// Each of the two products with a slab fetches half of the next, at half of its own pace.
[[gnu::always_inline]] inline void FetchAhead(const float*& ahead) {
  constexpr Index kLine = 16;
  for (Index k = 0; k < kBand / 2; k += kLine) __builtin_prefetch(ahead + k, 0, 2);
  ahead += kBand / 2;
}

struct Slab {
  const float* values;
  Index bands;
  Index width;

  // scores[:, first + v] = slab x[:, first + v], for v < V.
  template <int V>
  void Multiply(const Floats& x, Index first, const float* ahead, Floats& scores) const {
    const float* column = values;
    for (Index b = 0; b < bands; ++b) {
      Pack sums[V][kPacks] = {};
      for (Index j = 0; j < width; ++j, column += kBand) {
        FetchAhead(ahead);
        for (Index k = 0; k < kPacks; ++k) {
          const Pack entries = simd::Load<float>(column + k * kLanes);
          for (int v = 0; v < V; ++v) sums[v][k] += entries * x(j, first + v);
        }
      }
#pragma GCC unroll 8
      for (int v = 0; v < V; ++v) {
        for (Index k = 0; k < kPacks; ++k)
          simd::Store(sums[v][k], &scores(b * kBand + k * kLanes, first + v));
      }
    }
  }

  // gradient[:, first + v] += slab' slopes[:, first + v], for v < V.
  template <int V>
  void Correlate(const Floats& slopes, Index first, const float* ahead, Block& gradient) const {
    constexpr Index kChains = V > 2 ? 1 : 2;
    const float* own = &slopes(0, first);
    const Index stride = slopes.rows();
    for (Index j = 0; j < width; ++j) {
      Pack sums[V][kChains] = {};
      for (Index b = 0; b < bands; ++b) {
        FetchAhead(ahead);
        for (Index k = 0; k < kPacks; ++k) {
          const Pack entries = simd::Load<float>(values + (b * width + j) * kBand + k * kLanes);
          for (int v = 0; v < V; ++v) {
            sums[v][k % kChains] +=
                entries * simd::Load<float>(own + v * stride + b * kBand + k * kLanes);
          }
        }
      }
#pragma GCC unroll 8
      for (int v = 0; v < V; ++v) {
        if constexpr (kChains == 2) sums[v][0] += sums[v][1];
        gradient(j, first + v) += simd::Sum<float>(sums[v][0]);
      }
    }
  }
};

class DenseRowPass final : public RowPass {
 public:
  DenseRowPass(const Design& design, const Array& weights)
      : rows_(design.rows()),
        width_(design.columns()),
        height_(std::clamp<Index>(std::bit_floor(kSlabBytes / (width_ * sizeof(float))), kBand,
                                  kTallest)),
        norms_((design.norms().array() > 0).select(design.norms(), 1)),
        values_(((rows_ + kBand - 1) / kBand * kBand + height_) * width_) {
    const Vector inverse_norms = norms_.cwiseInverse();
    const Indices columns = Consecutive(width_);
    ForEachRange((rows_ + kBand - 1) / kBand, Work(), [&](Range bands) {
      for (Index b = bands.begin; b < bands.end; ++b) {
        if (b % 64 == 0) CheckInterrupt();
        CopyBand(design, weights, columns, inverse_norms, b * kBand);
      }
    });
  }

  double Run(const ConstBlockRef& x, Evaluate evaluate, BlockRef gradient) const override {
    const Floats scaled = (norms_.asDiagonal() * x).cast<float>();
    const Index slabs = (rows_ + height_ - 1) / height_;
    const int parts = PartsFor(Work());
    std::vector<Block> gradients(parts);
    Vector sums(parts);
    ForEachPart(parts, [&](int part) {
      gradients[part].setZero(width_, x.cols());
      const Range own{slabs * part / parts, slabs * (part + 1) / parts};
      sums[part] = RunSlabs(own, scaled, evaluate, gradients[part]);
    });
    gradient.setZero();
    for (const Block& part : gradients) gradient += norms_.asDiagonal() * part;
    return sums.sum();
  }

  double Rounding() const override { return 1e-6; }

 private:
  double Work() const { return static_cast<double>(rows_ * (width_ + 20)); }

  // Columns get the norm 1, which keeps any units within a float's range.
  void CopyBand(const Design& design, const Array& weights, IndexSpan columns,
                const Vector& inverse_norms, Index first) {
    constexpr Index kSide = simd::kLanes<double>;
    const Indices rows = Consecutive(std::min(kBand, rows_ - first), first);
    alignas(64) double tile[kBand * kTileWidth] = {};
    alignas(64) double turned[kSide * kBand];
    for (Index left = 0; left < width_; left += kTileWidth) {
      const Index count = std::min(kTileWidth, width_ - left);
      design.ReadTile(rows, columns.subspan(left, count), tile);
      for (Index c = 0; c < count; c += kSide) {
        for (Index r = 0; r < kBand; r += kSide) {
          TransposeSquare(tile + r * kTileWidth + c, kTileWidth, turned + r, kBand,
                          std::make_integer_sequence<int, kSide>());
        }
        for (Index j = left + c; j < std::min(left + c + kSide, width_); ++j) {
          const double* from = turned + (j - left - c) * kBand;
          float* to = &values_[first * width_ + j * kBand];
          for (Index r = 0; r < kBand; ++r) to[r] = static_cast<float>(from[r] * inverse_norms[j]);
        }
      }
    }
    for (const Index i : rows) {
      for (Index j = 0; weights[i] == 0 && j < width_; ++j)
        values_[first * width_ + j * kBand + i - first] = 0;
    }
  }

  double RunSlabs(Range slabs, const Floats& x, Evaluate evaluate, Block& gradient) const {
    constexpr double kTiny = 1e-30;  // Products with less would be subnormal, and slow.
    const Index size = height_ * width_;
    const bool has_room_ahead = size * sizeof(float) <= kSlabBytes;
    Floats floats(height_, x.cols());
    Block scores;
    Block slopes;
    double sum = 0;
    for (Index s = slabs.begin; s < slabs.end; ++s) {
      const Index count = std::min(height_, rows_ - s * height_);
      const Slab slab{&values_[s * size], (count + kBand - 1) / kBand, width_};
      const float* ahead = slab.values + (has_room_ahead ? size : 0);
      ForEachOutputTile(0, x.cols(), [&](Index first, auto outputs) {
        slab.Multiply<outputs()>(x, first, ahead, floats);
      });
      scores = floats.topRows(count).cast<double>();
      sum += evaluate(s * height_, scores, slopes);
      for (Index v = 0; v < x.cols(); ++v) {
        const double* from = &slopes(0, v);
        float* to = &floats(0, v);
        for (Index i = 0; i < count; ++i)
          to[i] = static_cast<float>(std::abs(from[i]) < kTiny ? 0 : from[i]);
      }
      ForEachOutputTile(0, x.cols(), [&](Index first, auto outputs) {
        slab.Correlate<outputs()>(floats, first, ahead + size / 2, gradient);
      });
    }
    return sum;
  }

  Index rows_;
  Index width_;
  Index height_;  // Of a slab.
  Vector norms_;
  Buffer<float> values_;  // The last band is filled up with zeros, and followed by room to fetch.
};

}  // namespace

std::unique_ptr<RowPass> MakeDenseRowPass(const Design& design, const Array& weights) {
  return std::make_unique<DenseRowPass>(design, weights);
}

}  // namespace nadir
