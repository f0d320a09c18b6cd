// Generated images, and their objective written out plainly.
#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "core/imaging/blur_kernel.h"
#include "core/types/image.h"

namespace nadir::imaging {

using Samples = std::vector<double>;  // Planes, one after another.

inline Samples Draws(int64_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  Samples draws(count);
  for (double& draw : draws) draw = normal(random);
  return draws;
}

// Positive weights that add up to 1.
inline BlurKernel RandomKernel(int64_t rows, int64_t columns) {
  BlurKernel kernel{rows, columns, Draws(rows * columns, 7)};
  for (double& weight : kernel.weights) weight = std::abs(weight);
  const double gain = kernel.Gain();
  for (double& weight : kernel.weights) weight /= gain;
  return kernel;
}

inline int64_t Reflected(int64_t i, int64_t length) {
  while (i < 0 || i >= length) i = i < 0 ? -1 - i : 2 * length - 1 - i;
  return i;
}

inline Samples PlainBlur(const ImageShape& shape, const BlurKernel& kernel, const Samples& image) {
  Samples blurred(image.size());
  for (int64_t at = 0; at < shape.samples(); ++at) {
    const int64_t y = at / shape.width % shape.height;
    for (int64_t i = 0; i < kernel.rows; ++i) {
      const double* row =
          &image[shape.Row(at / shape.pixels(), Reflected(y + kernel.rows / 2 - i, shape.height))];
      for (int64_t j = 0; j < kernel.columns; ++j) {
        blurred[at] += kernel.weights[i * kernel.columns + j] *
                       row[Reflected(at % shape.width + kernel.columns / 2 - j, shape.width)];
      }
    }
  }
  return blurred;
}

inline Samples PlainGradient(const ImageShape& shape, const Samples& image) {
  Samples field(2 * image.size());
  for (int64_t at = 0; at < shape.samples(); ++at) {
    if ((at + 1) % shape.width != 0) field[at] = image[at + 1] - image[at];
    if ((at / shape.width + 1) % shape.height != 0)
      field[shape.samples() + at] = image[at + shape.width] - image[at];
  }
  return field;
}

inline double PlainVariation(const ImageShape& shape, const Samples& image) {
  const Samples field = PlainGradient(shape, image);
  double sum = 0;
  for (int64_t pixel = 0; pixel < shape.pixels(); ++pixel) {
    double square = 0;
    for (size_t at = pixel; at < field.size(); at += shape.pixels())
      square += field[at] * field[at];
    sum += std::sqrt(square);
  }
  return sum;
}

inline double MeanSquare(const Samples& a, const Samples& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum / static_cast<double>(a.size());
}

// A disc on a ramp.
inline Samples Scene(const ImageShape& shape) {
  Samples scene;
  for (int channel = 0; channel < shape.channels; ++channel) {
    for (int i = 0; i < shape.height; ++i) {
      for (int j = 0; j < shape.width; ++j) {
        const double y = (i + 0.5) / static_cast<double>(shape.height);
        const double x = (j + 0.5) / static_cast<double>(shape.width);
        scene.push_back(0.1 + 0.2 * x +
                        (std::hypot(x - 0.5, y - 0.4) < 0.3 ? 0.6 / (1 + channel) : 0));
      }
    }
  }
  return scene;
}

inline Samples Noisy(Samples image, double noise) {
  const Samples draws = Draws(std::ssize(image), 1);
  for (size_t i = 0; i < image.size(); ++i) image[i] += noise * draws[i];
  return image;
}

inline Dataset AsDataset(const ImageShape& shape, const Samples& planes,
                         const BlurKernel& kernel = {}) {
  Samples pixels(planes.size());
  for (int64_t at = 0; at < shape.samples(); ++at)
    pixels[at % shape.pixels() * shape.channels + at / shape.pixels()] = planes[at];
  Dataset dataset{.rows = shape.height};
  dataset.matrix = DenseMatrix{shape.width * shape.channels, false, dataset.Own(std::move(pixels))};
  if (shape.channels > 1) ImageTraits{.channels = shape.channels}.AddTo(dataset.annex);
  dataset.annex.arrays["blur"] = Tensor::Of(kernel.weights, {kernel.rows, kernel.columns});
  return dataset;
}

inline Samples SamplesOf(const Tensor& tensor) {
  return std::visit([](auto all) { return Samples(all.begin(), all.end()); }, tensor.values);
}

}  // namespace nadir::imaging
