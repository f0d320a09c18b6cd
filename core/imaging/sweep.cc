// Denoising by Arrow and Hurwicz's primal-dual iteration, with dual steps that grow and primal ones
// that shrink (Zhu and Chan). It needs no extrapolated image, and about half of the updates of
// Chambolle and Pock's accelerated method.
//
// A Run takes each tile through all its updates in one pass: update k works a row behind update
// k - 1, in a ring of rows that stays in the cache. A tile repeats the work on a margin around it,
// so the threads exchange nothing, and the result does not depend on their number.
#include <array>

#include "core/imaging/engine.h"
#include "core/imaging/sweep_row.h"
#include "core/linalg/interrupt.h"

namespace nadir::imaging {
namespace {

// The effect of a false edge spreads by a pixel in each update, and measuring looks one further.
constexpr int64_t kMargin = Engine::kMostUpdates + 1;
constexpr int64_t kWidestTile = 640;
// An update takes this many rows in turn, which the next then finds in the first cache.
constexpr int64_t kBatch = 4;
constexpr int64_t kLastRoughAge = 300;

template <class Real>
struct Pass {
  ImageShape shape;
  Values observed;
  double lambda;
  const Estimate& from;
  Real* to;  // The image, and then the field.
  int updates;
  int rough_updates;  // The first ones, whose projection may be off by 1e-4.
  std::array<Real, Engine::kMostUpdates> ascents;
  std::array<Real, Engine::kMostUpdates> shares;
};

template <class Real>
class Tile {
 public:
  // `columns` begins at a multiple of kMargin.
  Tile(const Pass<Real>& pass, Range rows, Range columns)
      : pass_(pass),
        shape_(pass.shape),
        rows_(rows),
        columns_(columns),
        left_(std::max<int64_t>(columns.begin - kMargin, 0)),
        width_(std::min(columns.end + kMargin, shape_.width) - left_),
        stride_(Registers(width_) * shape_.channels),
        ring_rows_(pass.updates + kBatch + 2),
        ring_((ring_rows_ + 1) * stride_) {
    std::fill_n(ring_.data(), stride_, Cell{});
  }

  template <int Channels>
  SweepSums Sweep() {
    [[maybe_unused]] const FlushSubnormals flush;
    const RowSweeper<Real, Channels> sweeper(width_, shape_.channels, pass_.lambda);
    const int updates = pass_.updates;
    top_ = std::max<int64_t>(rows_.begin - updates - 1, 0);
    bottom_ = std::min(rows_.end + updates + 1, shape_.height);
    SweepSums sums;
    Load(top_);
    for (int64_t front = top_; front < rows_.end + updates; front += kBatch) {
      if (front % 256 < kBatch) CheckInterrupt();
      for (int64_t y = front + 1; y < std::min(front + 1 + kBatch, bottom_); ++y) Load(y);
      for (int k = 0; k < updates; ++k) {
        // Rows further from the tile than this can no longer reach it.
        const int64_t reach = updates - k;
        const int64_t end = std::min({front - k + kBatch, bottom_, rows_.end + reach});
        for (int64_t y = std::max({front - k, top_, rows_.begin - reach - 1}); y < end; ++y) {
          if (sizeof(Real) == 4 && k < pass_.rough_updates) {
            sweeper.template Update<true>(Around(y), pass_.ascents[k], pass_.shares[k]);
          } else {
            sweeper.template Update<false>(Around(y), pass_.ascents[k], pass_.shares[k]);
          }
        }
      }
      const int64_t end = std::min(front - updates + kBatch, rows_.end);
      for (int64_t y = std::max(front - updates, rows_.begin); y < end; ++y) {
        sums = sums + sweeper.Measure(Around(y), Registers(columns_.begin - left_),
                                      Registers(columns_.end - left_));
        Store(y);
      }
    }
    return sums;
  }

 private:
  using Cell = SweepCell<Real>;
  using Part = Pack<Real> Cell::*;

  static int64_t Registers(int64_t pixels) { return (pixels + kLanes<Real> - 1) / kLanes<Real>; }

  // The ring's first row stays 0.
  Cell* RowAt(int64_t y) const {
    return ring_.data() + (1 + static_cast<uint32_t>(y) % ring_rows_) * stride_;
  }
  SweepRows<Real> Around(int64_t y) const {
    return {y > top_ ? RowAt(y - 1) : ring_.data(), RowAt(y), RowAt(y + 1 < bottom_ ? y + 1 : y)};
  }

  void Load(int64_t y) {
    LoadPart(pass_.observed, 0, y, &Cell::observed);
    LoadPart(pass_.from.image.values, 0, y, &Cell::image);
    LoadPart(pass_.from.field.values, 0, y, &Cell::across);
    LoadPart(pass_.from.field.values, shape_.samples(), y, &Cell::down);
  }

  void LoadPart(const Values& values, int64_t first, int64_t y, Part part) {
    const auto load = [&, width = width_, channels = shape_.channels](auto all) {
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t start = first + shape_.Row(c, y) + left_;
        Cell* cell = RowAt(y) + c;
        for (int64_t x = 0; x < width; x += kLanes<Real>, cell += channels)
          cell->*part = all.empty() ? Pack<Real>{} : LoadSome<Real>(&all[start + x], width - x);
      }
    };
    std::visit(load, values);
  }

  void Store(int64_t y) const {
    const int64_t width = columns_.size();
    const int64_t samples = shape_.samples();
    const int64_t channels = shape_.channels;
    for (int64_t c = 0; c < channels; ++c) {
      Real* to = pass_.to + shape_.Row(c, y) + columns_.begin;
      const Cell* cell = RowAt(y) + Registers(columns_.begin - left_) * channels + c;
      for (int64_t x = 0; x < width; x += kLanes<Real>, cell += channels) {
        StoreSome<Real>(cell->image, width - x, to + x);
        StoreSome<Real>(cell->across, width - x, to + samples + x);
        StoreSome<Real>(cell->down, width - x, to + 2 * samples + x);
      }
    }
  }

  const Pass<Real>& pass_;
  const ImageShape shape_;
  const Range rows_;
  const Range columns_;
  const int64_t left_;  // Of the tile with its margin, as are the next three.
  const int64_t width_;
  int64_t top_ = 0;
  int64_t bottom_ = 0;
  const int64_t stride_;
  const uint32_t ring_rows_;
  Buffer<Cell> ring_;
};

template <class Real>
SweepSums SweepStrip(const Pass<Real>& pass, Range rows) {
  const ImageShape& shape = pass.shape;
  const int64_t tiles = (shape.width + kWidestTile - 1) / kWidestTile;
  const int64_t width = (shape.width + tiles * kMargin - 1) / (tiles * kMargin) * kMargin;
  SweepSums sums;
  for (int64_t x = 0; x < shape.width && rows.size() > 0; x += width) {
    Tile<Real> tile(pass, rows, {x, std::min(x + width, shape.width)});
    sums = sums + (shape.channels == 1   ? tile.template Sweep<1>()
                   : shape.channels == 3 ? tile.template Sweep<3>()
                                         : tile.template Sweep<0>());
  }
  return sums;
}

template <class Real>
class SweepEngine final : public Engine {
 public:
  SweepEngine(const ImageShape& shape, const Values& observed, double lambda,
              const EngineStart& start)
      : Engine(start.age),
        shape_(shape),
        observed_(observed),
        lambda_(lambda),
        now_{start.estimate.image, start.estimate.field} {}

  Reading Run(int updates) override {
    const Planes<Real> next = Spare();
    Pass<Real> pass{shape_,
                    observed_,
                    lambda_,
                    now_,
                    next.data(),
                    updates,
                    age_ < kLastRoughAge ? updates - 1 : 0};
    // The linear iteration is stable while lambda ascent share |G|^2 < 4 - 2 share.
    const double squared_norm = shape_.height > 1 && shape_.width > 1 ? 8 : 4;
    for (int k = 0; k < updates; ++k) {
      const double share = 5.5 / static_cast<double>(age_ + k + 7);
      pass.shares[k] = share;
      pass.ascents[k] = 0.9 * (4 - 2 * share) / (lambda_ * share * squared_norm);
    }
    const SweepSums sums =
        SumOverRanges(shape_.height, 16.0 * static_cast<double>(shape_.samples()),
                      [&](Range rows) { return SweepStrip(pass, rows); });
    now_ = {next.AsImage(shape_), next.AsField(shape_, shape_.samples())};
    age_ += updates;
    return {sums.objective, sums.objective > 0 ? sums.gap / sums.objective : 0};
  }

  Estimate estimate() const override { return now_; }

 private:
  // Arrays that no estimate refers to any more.
  Planes<Real> Spare() {
    for (const Planes<Real>& planes : pool_) {
      if (!planes.IsShared()) return planes;
    }
    return pool_.emplace_back(3 * shape_.samples());
  }

  ImageShape shape_;
  Values observed_;
  double lambda_;
  Estimate now_;
  std::vector<Planes<Real>> pool_;
};

}  // namespace

std::unique_ptr<Engine> MakeSweep(const ImageShape& shape, const Values& observed, double lambda,
                                  const EngineStart& start, Precision precision) {
  if (precision == Precision::kSingle)
    return std::make_unique<SweepEngine<float>>(shape, observed, lambda, start);
  return std::make_unique<SweepEngine<double>>(shape, observed, lambda, start);
}

}  // namespace nadir::imaging
