// One row of the denoising sweep, on vector registers. With p in the unit ball, an update is
//
//   p <- the projection of p + ascent G u          u <- u + share (f - lambda G'p - u)
#pragma once

#include "core/imaging/lanes.h"
#include "core/types/image.h"

namespace nadir::imaging {

// A register's worth of pixels in one channel. A row holds those of all channels for its first
// pixels, then those for the next, and so on.
template <class Real>
struct SweepCell {
  Pack<Real> image;
  Pack<Real> across;
  Pack<Real> down;
  Pack<Real> observed;
};

// Above the first row are zeros, and below the last is the row itself.
template <class Real>
struct SweepRows {
  const SweepCell<Real>* above;
  SweepCell<Real>* own;
  const SweepCell<Real>* below;
};

struct SweepSums {
  double objective = 0;
  double gap = 0;  // Not relative.

  SweepSums operator+(const SweepSums& other) const {
    return {objective + other.objective, gap + other.gap};
  }
};

// With Channels 0, their number is known only at run time.
template <class Real, int Channels>
class RowSweeper {
 public:
  using Cell = SweepCell<Real>;
  using Lanes = Pack<Real>;

  RowSweeper(int64_t width, int64_t channels, double lambda)
      : channels_(channels), last_((width - 1) / kLanes<Real>), lambda_(lambda) {
    for (int lane = 0; lane < (width - 1) % kLanes<Real>; ++lane) has_right_[lane] = 1;
  }

  template <bool Rough>
  void Update(SweepRows<Real> rows, Real ascent, Real share) const {
    const int64_t count = channels();
    const Real lambda = lambda_;
    Lanes left[kRoom];
    std::fill_n(left, count, Lanes{});
    const auto update = [&](int64_t at, int64_t next, Lanes ascent_across) {
      Lanes across[kRoom];
      Lanes down[kRoom];
      Lanes square{};
#pragma GCC unroll 3
      for (int64_t c = 0; c < count; ++c) {
        const Cell& cell = rows.own[at + c];
        const Lanes right = RightOf<Real>(cell.image, rows.own[next + c].image);
        across[c] = cell.across + ascent_across * (right - cell.image);
        down[c] = cell.down + ascent * (rows.below[at + c].image - cell.image);
        square = c == 0 ? across[c] * across[c] : square + across[c] * across[c];
        square += down[c] * down[c];
      }
      const Lanes factor = InverseRoot<Real, Rough>(square, 1);
#pragma GCC unroll 3
      for (int64_t c = 0; c < count; ++c) {
        Cell& cell = rows.own[at + c];
        const Lanes new_across = factor * across[c];
        const Lanes new_down = factor * down[c];
        const Lanes divergence =
            (new_across - LeftOf<Real>(left[c], new_across)) + (new_down - rows.above[at + c].down);
        left[c] = cell.across = new_across;
        cell.down = new_down;
        cell.image += share * (cell.observed - cell.image + lambda * divergence);
      }
    };
    const int64_t end = last_ * count;
    for (int64_t at = 0; at < end; at += count) update(at, at + count, ascent - Lanes{});
    update(end, end, ascent * has_right_);
  }

  // Over the registers [first, end). The gap is lambda (|G u| - p.G u) + |u - f + lambda G'p|^2 /
  // 2, whose terms are all positive, so that single precision is enough to estimate it.
  SweepSums Measure(SweepRows<Real> rows, int64_t first, int64_t end) const {
    const int64_t count = channels();
    Lanes objective{};
    Lanes gap{};
    for (int64_t j = first; j < end; ++j) {
      Lanes square{};
      Lanes alignment{};
      for (int64_t at = j * count; at < (j + 1) * count; ++at) {
        const Cell& cell = rows.own[at];
        const Lanes right = RightOf<Real>(cell.image, rows.own[j < last_ ? at + count : at].image);
        const Lanes dx = j < last_ ? right - cell.image : has_right_ * (right - cell.image);
        const Lanes dy = rows.below[at].image - cell.image;
        square += dx * dx + dy * dy;
        alignment += dx * cell.across + dy * cell.down;
        const Lanes left = LeftOf<Real>(j > 0 ? rows.own[at - count].across : Lanes{}, cell.across);
        const Lanes misfit = cell.image - cell.observed;
        const Lanes excess =
            misfit - lambda_ * (cell.across - left + cell.down - rows.above[at].down);
        objective += Real{0.5} * misfit * misfit;
        gap += Real{0.5} * excess * excess;
      }
      const Lanes norm = square * InverseRoot<Real>(square, 16 * std::numeric_limits<Real>::min());
      objective += lambda_ * norm;
      gap += lambda_ * (norm - alignment);
    }
    return {simd::Sum<Real>(objective), simd::Sum<Real>(gap)};
  }

 private:
  static constexpr int64_t kRoom = Channels > 0 ? Channels : kMaxChannels;
  int64_t channels() const { return Channels > 0 ? Channels : channels_; }

  int64_t channels_;
  int64_t last_;  // The last register of a row.
  Real lambda_;
  Lanes has_right_{};  // 1 in the lanes of that register that have a right neighbour.
};

}  // namespace nadir::imaging
