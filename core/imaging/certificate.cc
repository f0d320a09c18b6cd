// The objective and its lower bound. A dual point that meets its equation is scaled as a whole
// until p lies in the unit ball, so the bound holds whatever an algorithm or a model supplies.
#include "core/forms/point.h"
#include "core/imaging/gradient.h"
#include "core/imaging/restoration.h"

namespace nadir::imaging {
namespace {

// q.f and |q|^2. Each channel of q adds up to 0, so its mean may be taken out of f.
struct DualTerms {
  double linear = 0;
  double square = 0;

  DualTerms operator+(const DualTerms& other) const {
    return {linear + other.linear, square + other.square};
  }
  // The best value of s q.f - s^2 |q|^2 / 2 that keeps s p within the ball.
  double Best(const FieldNorms& norms) const {
    const double scale = std::min(linear / square, 1 / norms.largest);
    const double value = scale * (linear - scale * square / 2);
    return linear > 0 && std::isfinite(value + norms.sum) ? value : 0;
  }
};

// `row_of(channel, y, buffer)` returns a row of q.
template <class RowOf>
DualTerms TermsOf(const ImageShape& shape, const Values& observed, const std::vector<double>& means,
                  const RowOf& row_of) {
  return SumOverRanges(shape.height, 8.0 * static_cast<double>(shape.samples()), [&](Range rows) {
    const Buffer<double> buffer(shape.width);
    DualTerms terms;
    for (int64_t channel = 0; channel < shape.channels; ++channel) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        const double* residual = row_of(channel, y, buffer.data());
        const auto along_row = [&, mean = means[channel]](auto samples) {
          const auto* row = samples.data() + shape.Row(channel, y);
          double linear = 0;
          double square = 0;
#pragma omp simd reduction(+ : linear, square)
          for (int64_t x = 0; x < shape.width; ++x) {
            linear += residual[x] * (row[x] - mean);
            square += residual[x] * residual[x];
          }
          return DualTerms{linear, square};
        };
        terms = terms + std::visit(along_row, observed);
      }
    }
    return terms;
  });
}

}  // namespace

double Restoration::Misfit(const Values& image) const {
  if (!deblurs_) return SquaredDistance(image, observed_.values);
  const auto blurred = Planes<double>::CopyOf(image);
  blur<double>().Apply(blurred.data(), blurred.data());
  return SquaredDistance(blurred.span(), observed_.values);
}

double Restoration::Objective(const Values& image, double lambda) const {
  return Misfit(image) / 2 + lambda * Variation(shape(), image);
}

void Restoration::Balance(double* residual, double* field, double lambda) const {
  const int64_t pixels = shape().pixels();
  // The second round takes out what rounding left of a large mean.
  for (int64_t round = 0; round < 2 * shape().channels; ++round) {
    double* plane = residual + round / 2 * pixels;
    const double mean =
        SumOverSamples(pixels, [&](int64_t i) { return plane[i]; }) / static_cast<double>(pixels);
    ForEachSample(pixels, [=](int64_t i) { plane[i] -= mean; });
  }
  const Planes<double> excess(shape().samples());
  blur<double>().ApplyAdjoint(residual, excess.data());
  AddAdjoint(shape(), excess.data(), field, -lambda, excess.data());
  blur<double>().Solve({.laplacian = 1}, excess.data(), excess.data());
  AddGradient(shape(), excess.data(), 1 / lambda, field);
}

double Restoration::DenoisingBound(const Estimate& estimate, double lambda) const {
  const auto row_of = [&](int64_t channel, int64_t y, double* row) {
    const auto fill = [&](auto field) {
      VisitAdjoint<double>(shape(), field.data(), channel, y,
                           [=](int64_t x, double value) { row[x] = lambda * value; });
    };
    std::visit(fill, estimate.field.values);
    return row;
  };
  return TermsOf(shape(), observed_.values, means_, row_of)
      .Best(NormsOf(shape(), estimate.field.values));
}

double Restoration::DeblurringBound(const Estimate& estimate, double lambda) const {
  const auto residual = Planes<double>::CopyOf(estimate.residual.values);
  const auto field = Planes<double>::CopyOf(estimate.field.values);
  Balance(residual.data(), field.data(), lambda);
  const auto row_of = [&](int64_t channel, int64_t y, double* /*buffer*/) {
    return residual.data() + shape().Row(channel, y);
  };
  return TermsOf(shape(), observed_.values, means_, row_of).Best(NormsOf(shape(), field.span()));
}

Bounds Restoration::Certify(const Estimate& estimate, double lambda) const {
  const double objective = Objective(estimate.image.values, lambda);
  // The empty model is the best flat image. If f is that itself, only rounding is left.
  const double empty = spread_ > 0 ? spread_ * spread_ : magnitude() * magnitude();
  if (objective <= kNegligibleObjective * static_cast<double>(shape().samples()) * empty / 2)
    return {objective, 0};
  const double bound =
      deblurs_ ? DeblurringBound(estimate, lambda) : DenoisingBound(estimate, lambda);
  return {objective, std::max(1 - bound / objective, 0.0)};
}

}  // namespace nadir::imaging
