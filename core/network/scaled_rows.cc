#include "core/network/scaled_rows.h"

#include "core/design/by_rows.h"

namespace nadir::network {

ScaledRows::ScaledRows(const Features& features, const Scaling& scaling)
    : features_(features), centers_(scaling.centers), multipliers_(features.columns) {
  std::vector<int32_t> centered;
  for (int32_t j = 0; j < features.columns; ++j) {
    multipliers_[j] = scaling.Multiplier(j);
    if (multipliers_[j] == 0) centers_[j] = 0;
    if (centers_[j] != 0) centered.push_back(j);
  }
  // Beyond a third full, dense products are the faster ones.
  const Index entries = Size(EntriesOf(features)) + rows() * std::ssize(centered);
  if (nadir::IsSparse(features) && entries <= rows() * columns() / 3) Compress(centered);
}

// A row's centred columns come first, and are filled in.
void ScaledRows::Compress(std::span<const int32_t> centered) {
  starts_ = {0};
  for (Index i = 0; i < rows(); ++i) {
    for (const int32_t j : centered) {
      columns_.push_back(j);
      values_.push_back(Scaled(j, 0));
    }
    ForEachInRow(features_, i, [&](Index j, double value) {
      if (centers_[j] != 0) {
        const Index position = std::ranges::lower_bound(centered, j) - centered.begin();
        values_[starts_.back() + position] = Scaled(j, value);
      } else if (value != 0 && multipliers_[j] != 0) {
        columns_.push_back(static_cast<int32_t>(j));
        values_.push_back(Scaled(j, value));
      }
    });
    starts_.push_back(std::ssize(columns_));
  }
}

void ScaledRows::Read(Index row, float* out) const { Read(row, row, out); }

void ScaledRows::Read(Index row, Index next, float* __restrict out) const {
  const Index width = columns();
  if (nadir::IsSparse(features_)) {
    for (Index j = 0; j < width; ++j) out[j] = Scaled(j, 0);
    ForEachInRow(features_, row, [&](Index j, double value) { out[j] = Scaled(j, value); });
    return;
  }
  std::visit(
      [&](auto values) {
        constexpr Index kStretch = 16;
        constexpr Index kLine = 64 / sizeof values[0];
        const auto* own = &values[row * width];
        const auto* coming = &values[next * width];
        Index first = 0;
        for (; first + kStretch <= width; first += kStretch) {
          for (Index j = 0; j < kStretch; j += kLine) __builtin_prefetch(coming + first + j, 0, 2);
#pragma omp simd
          for (Index j = first; j < first + kStretch; ++j) out[j] = Scaled(j, own[j]);
        }
        __builtin_prefetch(coming + std::min(first, width - 1), 0, 2);
        __builtin_prefetch(coming + width - 1, 0, 2);
        for (Index j = first; j < width; ++j) out[j] = Scaled(j, own[j]);
      },
      EntriesOf(features_));
}

double ScaledRows::Entries() const {
  if (!IsSparse()) return static_cast<double>(columns());
  return static_cast<double>(values_.size()) / static_cast<double>(rows());
}

}  // namespace nadir::network
