#include "core/imaging/convolution.h"

#include "core/imaging/lanes.h"

namespace nadir::imaging {
namespace {

constexpr int64_t kRunningSums = 8;  // Registers.

// The position within [0, length) that a position outside it mirrors.
int64_t Mirrored(int64_t position, int64_t length) {
  const int64_t folded = (position % (2 * length) + 2 * length) % (2 * length);
  return folded < length ? folded : 2 * length - 1 - folded;
}

// Calls visit(x, mirrored) for the positions within `reach` of either end.
template <class Visit>
void ForEachOutside(int64_t length, int64_t reach, const Visit& visit) {
  for (int64_t step = 0; step < reach; ++step) {
    const int64_t inside = step < length ? step : Mirrored(step, length);
    visit(-1 - step, inside);
    visit(length + step, length - 1 - inside);
  }
}

}  // namespace

template <class Real>
Convolution<Real>::Convolution(int64_t height, int64_t width, const BlurKernel& kernel)
    : height_(height),
      width_(width),
      reach_down_(kernel.rows / 2),
      reach_across_(kernel.columns / 2),
      stride_(width + 4 * reach_across_),
      frame_(
          Planes<Real>::Zeros((height + 4 * reach_down_) * stride_ + kRunningSums * kLanes<Real>)) {
  for (int64_t down = -reach_down_; down <= reach_down_; ++down) {
    for (int64_t across = -reach_across_; across <= reach_across_; ++across) {
      if (const double weight = kernel.At(down, across); weight != 0)
        taps_.push_back({down * stride_ + across, static_cast<Real>(weight)});
    }
  }
}

template <class Real>
Real* Convolution<Real>::FrameAt(int64_t y, int64_t x) const {
  return frame_.data() + (y + 2 * reach_down_) * stride_ + x + 2 * reach_across_;
}

template <class Real>
void Convolution<Real>::CorrelateRow(const Real* from, int direction, int64_t count,
                                     Real* to) const {
  for (int64_t x = 0; x < count; x += kRunningSums * kLanes<Real>) {
    Pack<Real> sums[kRunningSums] = {};
    for (const Tap& tap : taps_) {
      const Real* source = from + x + direction * tap.offset;
#pragma GCC unroll 8
      for (int64_t j = 0; j < kRunningSums; ++j)
        sums[j] += tap.weight * simd::Load<Real>(source + j * kLanes<Real>);
    }
#pragma GCC unroll 8
    for (int64_t j = 0; j < kRunningSums; ++j) {
      const int64_t at = x + j * kLanes<Real>;
      StoreSome<Real>(sums[j], count - at, to + at);
    }
  }
}

template <class Real>
void Convolution<Real>::Apply(const Real* from, Real* to) {
  ForEachRange(height_ + 2 * reach_down_, Work(), [&](Range rows) {
    for (int64_t y = rows.begin - reach_down_; y < rows.end - reach_down_; ++y) {
      Real* row = FrameAt(y, 0);
      std::copy_n(from + Mirrored(y, height_) * width_, width_, row);
      ForEachOutside(width_, reach_across_, [&](int64_t x, int64_t own) { row[x] = row[own]; });
    }
  });
  ForEachRange(height_, Work(), [&](Range rows) {
    for (int64_t y = rows.begin; y < rows.end; ++y)
      CorrelateRow(FrameAt(y, 0), -1, width_, to + y * width_);
  });
}

// Spreads the plane past its edges, and folds back what lands there.
template <class Real>
void Convolution<Real>::ApplyAdjoint(const Real* from, Real* to) {
  ForEachRange(height_ + 2 * reach_down_, Work(), [&](Range rows) {
    for (int64_t y = rows.begin - reach_down_; y < rows.end - reach_down_; ++y) {
      std::fill_n(FrameAt(y, -reach_across_), width_ + 2 * reach_across_, Real{0});
      if (y >= 0 && y < height_) std::copy_n(from + y * width_, width_, FrameAt(y, 0));
    }
  });
  ForEachRange(height_, Work(), [&](Range rows) {
    const Buffer<Real> spread(width_ + 2 * reach_across_);
    Real* row = spread.data() + reach_across_;
    const auto fold_row = [&](int64_t y) {
      CorrelateRow(FrameAt(y, -reach_across_), 1, width_ + 2 * reach_across_, spread.data());
      ForEachOutside(width_, reach_across_, [&](int64_t x, int64_t own) { row[own] += row[x]; });
    };
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      fold_row(y);
      std::copy_n(row, width_, to + y * width_);
    }
    ForEachOutside(height_, reach_down_, [&](int64_t y, int64_t own) {
      if (own < rows.begin || own >= rows.end) return;
      fold_row(y);
      for (int64_t x = 0; x < width_; ++x) to[own * width_ + x] += row[x];
    });
  });
}

template class Convolution<float>;
template class Convolution<double>;

}  // namespace nadir::imaging
