#include "core/imaging/restoration.h"

#include <limits>

#include "core/imaging/gradient.h"
#include "core/types/status.h"

namespace nadir::imaging {
namespace {

constexpr double kLargestSample = 1e50;

// A grey image in C order is used where it lies.
template <class T>
Tensor AsPlanes(const ImageShape& shape, std::span<const T> samples, bool column_major) {
  if (shape.channels == 1 && !column_major) return {{1, shape.height, shape.width}, samples};
  const Planes<T> planes(shape.samples());
  const int64_t step = column_major ? shape.height : 1;
  const int64_t row_step = column_major ? 1 : shape.width * shape.channels;
  ForEachStrip(shape, [&](Range rows) {
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      for (int64_t channel = 0; channel < shape.channels; ++channel) {
        const T* from = samples.data() + y * row_step + channel * step;
        T* to = planes.data() + shape.Row(channel, y);
        for (int64_t x = 0; x < shape.width; ++x) to[x] = from[x * shape.channels * step];
      }
    }
  });
  return planes.AsImage(shape);
}

// Of a plane less its first sample, so that an offset costs no accuracy.
struct Moments {
  double sum = 0;
  double squares = 0;
  double lowest = 0;
  double highest = 0;

  Moments operator+(const Moments& other) const {
    return {sum + other.sum, squares + other.squares, std::min(lowest, other.lowest),
            std::max(highest, other.highest)};
  }
};

template <class T>
Moments MomentsOf(const T* plane, int64_t count) {
  return SumOverRanges(count, 4.0 * static_cast<double>(count), [&](Range range) {
    const double origin = plane[0];
    double sum = 0;
    double squares = 0;
    double lowest = 0;
    double highest = 0;
#pragma omp simd reduction(+ : sum, squares) reduction(min : lowest) reduction(max : highest)
    for (int64_t i = range.begin; i < range.end; ++i) {
      const double value = plane[i] - origin;
      sum += value;
      squares += value * value;
      lowest = value < lowest ? value : lowest;
      highest = value > highest ? value : highest;
    }
    return Moments{sum, squares, lowest, highest};
  });
}

absl::Status UnusableSample(const ImageShape& shape, const Tensor& planes) {
  int64_t i = 0;
  while (i + 1 < planes.size() && std::abs(planes[i]) <= kLargestSample / 2) ++i;
  return Invalid("the pixel in row {}, column {} is {}; {}", i % shape.pixels() / shape.width + 1,
                 i % shape.width + 1, planes[i],
                 std::isfinite(planes[i]) ? "scale the image to about [0, 1]"
                                          : "fill it in, as every pixel must be a finite number");
}

}  // namespace

absl::StatusOr<Restoration> Restoration::From(const Spec& spec, const Dataset& dataset,
                                              const Annex& attachments) {
  Restoration problem;
  NADIR_ASSIGN_OR_RETURN(problem.layout_, LayoutOf(dataset));
  problem.deblurs_ = spec.problem == "deblur";
  if (problem.deblurs_) {
    NADIR_ASSIGN_OR_RETURN(problem.kernel_, FindKernel(spec, attachments));
    problem.gain_ = problem.kernel_.Gain();
  }
  const auto& matrix = std::get<DenseMatrix>(dataset.matrix);
  problem.observed_ = std::visit(
      [&](auto samples) { return AsPlanes(problem.shape(), samples, matrix.column_major); },
      matrix.values);
  NADIR_RETURN_IF_ERROR(problem.Survey());
  return problem;
}

absl::Status Restoration::Survey() {
  const int64_t pixels = shape().pixels();
  double squares = 0;
  lowest_ = highest_ = observed_[0];
  for (int64_t first = 0; first < shape().samples(); first += pixels) {
    const Moments moments = std::visit(
        [&](auto samples) { return MomentsOf(samples.data() + first, pixels); }, observed_.values);
    const double shift = moments.sum / static_cast<double>(pixels);
    means_.push_back(observed_[first] + shift);
    squares += moments.squares - shift * moments.sum;
    lowest_ = std::min(lowest_, observed_[first] + moments.lowest);
    highest_ = std::max(highest_, observed_[first] + moments.highest);
  }
  if (!std::isfinite(squares) || magnitude() > kLargestSample)
    return UnusableSample(shape(), observed_);
  if (highest_ > lowest_ && highest_ - lowest_ < 1 / kLargestSample)
    return Invalid("the pixels differ by at most {}; scale the image to about [0, 1]",
                   highest_ - lowest_);
  spread_ = std::sqrt(std::max(squares, 0.0) / static_cast<double>(shape().samples()));
  return absl::OkStatus();
}

Precision Restoration::FirstPrecision(double lambda) const {
  const auto is_moderate = [](double value) { return value > 1e-7 && value < 1e7; };
  const double gain = std::abs(gain_);
  const bool suits_single = is_moderate(spread_) && is_moderate(gain * gain) &&
                            is_moderate(lambda / (gain * spread_)) && magnitude() < 300 * spread_;
  return suits_single ? Precision::kSingle : Precision::kDouble;
}

Estimate Restoration::Untouched() const {
  if (gain_ == 1) return {observed_};
  const auto image = Planes<double>::CopyOf(observed_.values);
  ForEachSample(image.size(), [to = image.data(), gain = gain_](int64_t i) { to[i] /= gain; });
  return {image.AsImage(shape())};
}

Estimate Restoration::Flat(double lambda) const {
  const Planes<double> image(shape().samples());
  for (int64_t channel = 0; channel < shape().channels; ++channel)
    std::fill_n(image.data() + shape().Row(channel, 0), shape().pixels(), means_[channel] / gain_);
  const auto residual = Planes<double>::CopyOf(observed_.values);
  const auto field = Planes<double>::Zeros(2 * shape().samples());
  Balance(residual.data(), field.data(), lambda);
  return {image.AsImage(shape()), field.AsField(shape()),
          deblurs_ ? residual.AsImage(shape()) : Tensor()};
}

}  // namespace nadir::imaging
