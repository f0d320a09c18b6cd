// The gradient G of an image: forward differences, 0 at the far edges. The norm of a field at a
// pixel takes in both directions and all channels. Real is float or double.
#pragma once

#include <cmath>

#include "core/imaging/planes.h"

namespace nadir::imaging {

// Gives use(x, across, down) the gradient along a row, in the precision Real.
template <class Real, class T, class Use>
void VisitGradient(const ImageShape& shape, const T* image, int64_t channel, int64_t y, Use use) {
  const T* row = image + shape.Row(channel, y);
  const T* below = y + 1 < shape.height ? row + shape.width : row;
  const int64_t last = shape.width - 1;
#pragma omp simd
  for (int64_t x = 0; x < last; ++x) use(x, Real{row[x + 1]} - row[x], Real{below[x]} - row[x]);
  use(last, Real{0}, Real{below[last]} - row[last]);
}

// Gives use(x, value) a row of G'field. What the field holds at the far edges plays no part.
template <class Real, class T, class Use>
void VisitAdjoint(const ImageShape& shape, const T* field, int64_t channel, int64_t y, Use use) {
  const T* across = field + shape.Row(channel, y);
  const T* down = across + shape.samples();
  const T* above = y > 0 ? down - shape.width : down;
  const Real has_above = y > 0 ? 1 : 0;
  const Real has_below = y + 1 < shape.height ? 1 : 0;
  const auto vertical = [&](int64_t x) { return has_above * above[x] - has_below * down[x]; };
  const int64_t last = shape.width - 1;
  if (last == 0) return use(0, vertical(0));
  use(0, vertical(0) - across[0]);
#pragma omp simd
  for (int64_t x = 1; x < last; ++x) use(x, vertical(x) + (Real{across[x - 1]} - across[x]));
  use(last, vertical(last) + across[last - 1]);
}

// Calls task(range) on ranges that cover the rows.
template <class Task>
void ForEachStrip(const ImageShape& shape, const Task& task) {
  ForEachRange(shape.height, 8.0 * static_cast<double>(shape.samples()), task);
}

// field += weight G image.
template <class Real>
void AddGradient(const ImageShape& shape, const Real* image, double weight, Real* field);
// image = base + weight G'field. `base` may be `image`, or null for 0.
template <class Real>
void AddAdjoint(const ImageShape& shape, const Real* base, const Real* field, double weight,
                Real* image);
// Takes each pixel to the nearest point of the unit ball.
template <class Real>
void Project(const ImageShape& shape, Real* field);

// These compute in double. The total variation is the sum of the gradient's norms.
double Variation(const ImageShape& shape, const Values& image);
struct FieldNorms {
  double sum = 0;
  double largest = 0;

  FieldNorms operator+(const FieldNorms& other) const {
    return {sum + other.sum, std::max(largest, other.largest)};
  }
};
FieldNorms NormsOf(const ImageShape& shape, const Values& field);

}  // namespace nadir::imaging
