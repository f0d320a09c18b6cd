#include "core/imaging/gradient.h"

#include "core/imaging/lanes.h"

namespace nadir::imaging {
namespace {

constexpr double kLeastSquare = 1e-300;

// Of the field, at each pixel of a row.
template <class T>
void SquaredNorms(const ImageShape& shape, const T* field, int64_t y, double* norms) {
  const int64_t width = shape.width;
  std::fill_n(norms, width, 0.0);
  for (int64_t plane = 0; plane < 2 * shape.channels; ++plane) {
    const T* row = field + shape.Row(plane, y);
#pragma omp simd
    for (int64_t x = 0; x < width; ++x) norms[x] += double{row[x]} * row[x];
  }
}

// `squares(y, row)` gives the squared norms along a row.
template <class Squares>
FieldNorms AddUpNorms(const ImageShape& shape, const Squares& squares) {
  return SumOverRanges(shape.height, 8.0 * static_cast<double>(shape.samples()), [&](Range rows) {
    const Buffer<double> buffer(shape.width);
    double* row = buffer.data();
    Pack<double> sums{};
    Pack<double> largest{};
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      squares(y, row);
      for (int64_t x = 0; x < shape.width; x += kLanes<double>) {
        const Pack<double> square = LoadSome<double>(row + x, shape.width - x);
        const Pack<double> norm = square * InverseRoot<double>(square, kLeastSquare);
        sums += norm;
        largest = norm > largest ? norm : largest;
      }
    }
    FieldNorms norms;
    for (int lane = 0; lane < kLanes<double>; ++lane)
      norms = norms + FieldNorms{sums[lane], largest[lane]};
    return norms;
  });
}

}  // namespace

template <class Real>
void AddGradient(const ImageShape& shape, const Real* image, double weight, Real* field) {
  ForEachStrip(shape, [&](Range rows) {
    for (int64_t channel = 0; channel < shape.channels; ++channel) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        Real* across = field + shape.Row(channel, y);
        Real* down = across + shape.samples();
        VisitGradient<Real>(shape, image, channel, y,
                            [=, factor = static_cast<Real>(weight)](int64_t x, Real dx, Real dy) {
                              across[x] += factor * dx;
                              down[x] += factor * dy;
                            });
      }
    }
  });
}

template <class Real>
void AddAdjoint(const ImageShape& shape, const Real* base, const Real* field, double weight,
                Real* image) {
  ForEachStrip(shape, [&](Range rows) {
    const std::vector<Real> zeros(shape.width);
    for (int64_t channel = 0; channel < shape.channels; ++channel) {
      for (int64_t y = rows.begin; y < rows.end; ++y) {
        const Real* from = base != nullptr ? base + shape.Row(channel, y) : zeros.data();
        Real* to = image + shape.Row(channel, y);
        VisitAdjoint<Real>(shape, field, channel, y,
                           [=, factor = static_cast<Real>(weight)](int64_t x, Real value) {
                             to[x] = from[x] + factor * value;
                           });
      }
    }
  });
}

template <class Real>
void Project(const ImageShape& shape, Real* field) {
  ForEachStrip(shape, [&](Range rows) {
    const int64_t pixels = shape.pixels();
    const int64_t size = 2 * shape.samples();
    const int64_t end = rows.end * shape.width;
    for (int64_t i = rows.begin * shape.width; i < end; i += kLanes<Real>) {
      Pack<Real> square{};
      for (int64_t at = i; at < size; at += pixels) {
        const Pack<Real> part = LoadSome<Real>(field + at, end - i);
        square += part * part;
      }
      const Pack<Real> factor = InverseRoot<Real>(square, 1);
      for (int64_t at = i; at < size; at += pixels)
        StoreSome<Real>(factor * LoadSome<Real>(field + at, end - i), end - i, field + at);
    }
  });
}

double Variation(const ImageShape& shape, const Values& image) {
  const auto of = [&](auto samples) {
    return AddUpNorms(shape, [&](int64_t y, double* row) {
      std::fill_n(row, shape.width, 0.0);
      for (int64_t channel = 0; channel < shape.channels; ++channel) {
        VisitGradient<double>(
            shape, samples.data(), channel, y,
            [=](int64_t x, double dx, double dy) { row[x] += dx * dx + dy * dy; });
      }
    });
  };
  return std::visit(of, image).sum;
}

FieldNorms NormsOf(const ImageShape& shape, const Values& field) {
  const auto of = [&](auto samples) {
    return AddUpNorms(shape,
                      [&](int64_t y, double* row) { SquaredNorms(shape, samples.data(), y, row); });
  };
  return std::visit(of, field);
}

template void AddGradient(const ImageShape&, const float*, double, float*);
template void AddGradient(const ImageShape&, const double*, double, double*);
template void AddAdjoint(const ImageShape&, const float*, const float*, double, float*);
template void AddAdjoint(const ImageShape&, const double*, const double*, double, double*);
template void Project(const ImageShape&, float*);
template void Project(const ImageShape&, double*);

}  // namespace nadir::imaging
