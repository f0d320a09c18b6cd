#include "tests/core/kernel/samples.h"

#include <random>

namespace nadir::kernel {
namespace {

template <class T>
std::span<const T> Own(Features& features, std::vector<T> values) {
  const Tensor tensor = Tensor::Of(std::move(values));
  features.owners.push_back(tensor.owner);
  return tensor.As<T>();
}

template <class T>
Features DenseIn(const Block& values) {
  Features features{.rows = values.cols(), .columns = values.rows()};
  features.matrix =
      DenseMatrix{values.rows(), false,
                  Own(features, std::vector<T>(values.data(), values.data() + values.size()))};
  return features;
}

}  // namespace

Features DenseFeatures(const Block& values) { return DenseIn<double>(values); }

Features SparseFeatures(const Block& values, int32_t spacing) {
  auto starts = std::make_shared<std::vector<int64_t>>(1);
  auto indices = std::make_shared<std::vector<int32_t>>();
  std::vector<double> entries;
  for (Index i = 0; i < values.cols(); ++i) {
    for (int32_t j = 0; j < values.rows(); ++j) {
      if (values(j, i) == 0) continue;
      indices->push_back(j * spacing);
      entries.push_back(values(j, i));
    }
    starts->push_back(std::ssize(entries));
  }
  Features features{
      .rows = values.cols(), .columns = values.rows() * spacing, .owners = {starts, indices}};
  features.matrix = SparseMatrix{features.columns, *starts, *indices, Own(features, entries)};
  return features;
}

Sample MakeSample(Style style, Index rows, Index columns, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const bool is_sparse = style == Style::kSparse || style == Style::kFewOfManyColumns;
  Sample sample{.values = Block(columns, rows),
                .classes = {Consecutive(rows), Vector(rows), Vector(rows)}};
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) {
      double value = uniform();
      if (style == Style::kPixels || style == Style::kFloatPixels)
        value = std::round(255 * value) / 255;
      if (style == Style::kFloatPixels) value = static_cast<float>(value);
      sample.values(j, i) = is_sparse && j > 1 && uniform() > 0.05 ? 0 : value;
    }
    const double height = sample.values(1, i) - std::sin(3 * sample.values(0, i)) + 0.1;
    sample.classes.signs[i] = height + 0.3 * (uniform() - 0.5) > 0 ? 1 : -1;
    sample.classes.weights[i] = 0.5 + uniform();
    if (style == Style::kFarApart) sample.values(2, i) += 1e9 * static_cast<double>(1 + i % 3);
  }
  sample.features = is_sparse
                        ? SparseFeatures(sample.values, style == Style::kSparse ? 1 : 10'000'000)
                    : style == Style::kFloatPixels ? DenseIn<float>(sample.values)
                                                   : DenseFeatures(sample.values);
  return sample;
}

Block PlainKernel(const Kernel& kernel, const Block& first, const Block& second) {
  Block values(first.cols(), second.cols());
  for (Index j = 0; j < second.cols(); ++j) {
    for (Index i = 0; i < first.cols(); ++i) {
      values(i, j) = kernel.kind == Kernel::kRbf
                         ? std::exp(-kernel.gamma * (first.col(i) - second.col(j)).squaredNorm())
                         : std::pow(kernel.gamma * first.col(i).dot(second.col(j)) + kernel.coef0,
                                    kernel.degree);
    }
  }
  return values;
}

}  // namespace nadir::kernel
