#include "core/imaging/field_step.h"

#include "core/imaging/lanes.h"

namespace nadir::imaging {
namespace {

// Consecutive rows, which one thread takes. With Channels 0, their number is the shape's.
template <class Real, int Channels>
class FieldStrip {
 public:
  // Keeps the row below the strip, which another thread is about to overwrite.
  FieldStrip(const ImageShape& shape, Range rows, const Real* image)
      : shape_(shape),
        rows_(rows),
        next_row_(shape.channels * shape.width),
        reflected_(shape.channels * shape.width) {
    const int64_t y = std::min(rows.end, shape.height - 1);
    for (int64_t c = 0; c < shape.channels; ++c)
      std::copy_n(image + shape.Row(c, y), shape.width, &next_row_[c * shape.width]);
  }

  [[gnu::flatten]] void Step(const FieldStep& step, const Real* base, Real* field, Real* image) {
    const ImageShape shape = shape_;
    const int64_t channels = Channels > 0 ? Channels : shape.channels;
    const int64_t down = shape.samples();
    const auto memory = static_cast<Real>(step.memory);
    const auto ascent = static_cast<Real>(step.ascent);
    const auto weight = static_cast<Real>(step.weight);
    Real* reflected = reflected_.data();
    Lanes lane_numbers{};
    for (int lane = 0; lane < kLanes<Real>; ++lane) lane_numbers[lane] = lane;

    for (int64_t y = rows_.begin; y < rows_.end; ++y) {
      const bool is_last = y + 1 == rows_.end;
      const Real* below = is_last ? next_row_.data() : image + shape.Row(0, y + 1);
      const int64_t below_stride = is_last ? shape.width : shape.pixels();
      Lanes left[kRoom];
      std::fill_n(left, channels, Lanes{});
      // `count` pixels remain from x on.
      const auto take = [&](int64_t x, int64_t count) {
        Lanes across[kRoom];
        Lanes along[kRoom];
        Lanes square{};
        for (int64_t c = 0, at = shape.Row(0, y) + x; c < channels; ++c, at += shape.pixels()) {
          across[c] = LoadSome<Real>(field + at, count);
          along[c] = LoadSome<Real>(field + down + at, count);
          square += across[c] * across[c] + along[c] * along[c];
        }
        const Lanes kept = memory + (1 - memory) * InverseRoot<Real>(square, 1);
        square = Lanes{};
        for (int64_t c = 0, at = shape.Row(0, y) + x; c < channels; ++c, at += shape.pixels()) {
          const Lanes own = LoadSome<Real>(image + at, count);
          Lanes dx = LoadSome<Real>(image + at + 1, count - 1) - own;
          if (count <= kLanes<Real>) dx = lane_numbers < static_cast<Real>(count - 1) ? dx : 0;
          const Lanes dy = LoadSome<Real>(below + c * below_stride + x, count) - own;
          across[c] = kept * across[c] + ascent * dx;
          along[c] = kept * along[c] + ascent * dy;
          square += across[c] * across[c] + along[c] * along[c];
        }
        const Lanes reflection = weight - 2 * weight * InverseRoot<Real>(square, 1);
        for (int64_t c = 0, at = shape.Row(0, y) + x; c < channels; ++c, at += shape.pixels()) {
          StoreSome<Real>(across[c], count, field + at);
          StoreSome<Real>(along[c], count, field + down + at);
          Real* above = reflected + c * shape.width + x;
          const Lanes rx = reflection * across[c];
          const Lanes ry = reflection * along[c];
          Lanes sum = (LeftOf<Real>(left[c], rx) - rx) + (LoadSome<Real>(above, count) - ry);
          if (base != nullptr) sum += LoadSome<Real>(base + at, count);
          left[c] = rx;
          StoreSome<Real>(ry, count, above);
          StoreSome<Real>(sum, count, image + at);
        }
      };
      int64_t x = 0;
      for (; x + kLanes<Real> < shape.width; x += kLanes<Real>) take(x, kLanes<Real> + 1);
      take(x, shape.width - x);
    }
  }

  // Adds what the last row owes to the first of the next strip.
  void HandOn(Real* image) const {
    for (int64_t c = 0; c < shape_.channels && rows_.end < shape_.height; ++c) {
      Real* row = image + shape_.Row(c, rows_.end);
      for (int64_t x = 0; x < shape_.width; ++x) row[x] += reflected_[c * shape_.width + x];
    }
  }

 private:
  using Lanes = Pack<Real>;
  static constexpr int64_t kRoom = Channels > 0 ? Channels : kMaxChannels;

  ImageShape shape_;
  Range rows_;
  std::vector<Real> next_row_;
  std::vector<Real> reflected_;  // The part down of weight (t - 2 p), in the latest row.
};

template <class Real, int Channels>
void StepStrips(const ImageShape& shape, const FieldStep& step, const Real* base, Real* field,
                Real* image) {
  const int parts = PartsFor(8.0 * static_cast<double>(shape.samples()));
  std::vector<FieldStrip<Real, Channels>> strips;
  strips.reserve(parts);
  for (int part = 0; part < parts; ++part)
    strips.emplace_back(shape, PartOf(shape.height, part, parts), image);
  ForEachPart(parts, [&](int part) { strips[part].Step(step, base, field, image); });
  for (const auto& strip : strips) strip.HandOn(image);
}

}  // namespace

template <class Real>
void TakeFieldStep(const ImageShape& shape, const FieldStep& step, const Real* base, Real* field,
                   Real* image) {
  (shape.channels == 1 ? StepStrips<Real, 1> : StepStrips<Real, 0>)(shape, step, base, field,
                                                                    image);
}

template void TakeFieldStep(const ImageShape&, const FieldStep&, const float*, float*, float*);
template void TakeFieldStep(const ImageShape&, const FieldStep&, const double*, double*, double*);

}  // namespace nadir::imaging
