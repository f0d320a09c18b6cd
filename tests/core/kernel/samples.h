// Seeded rows in every form that the kernel code treats apart, and the kernel by its definition.
#pragma once

#include "core/svm/binary.h"

namespace nadir::kernel {

enum class Style { kReal, kPixels, kFloatPixels, kSparse, kFewOfManyColumns, kFarApart };
inline constexpr Style kStyles[] = {Style::kReal,   Style::kPixels,           Style::kFloatPixels,
                                    Style::kSparse, Style::kFewOfManyColumns, Style::kFarApart};

struct Sample {
  Block values;  // A column for each row.
  Features features;
  TwoClasses classes;  // With a curved, noisy boundary and unequal weights.
};

Sample MakeSample(Style style, Index rows, Index columns, uint64_t seed = 1);
// `values` has a column for each row. A sparse matrix puts column j at j * spacing.
Features DenseFeatures(const Block& values);
Features SparseFeatures(const Block& values, int32_t spacing = 1);

Block PlainKernel(const Kernel& kernel, const Block& first, const Block& second);

}  // namespace nadir::kernel
