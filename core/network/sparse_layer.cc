#include "core/network/sparse_layer.h"

#include "core/network/activation.h"

namespace nadir::network {
namespace {

constexpr double kEntryWork = 8;  // What a multiply-add costs here, in those of a dense product.

// out = start + the sum of each entry's value times its row of `matrix`. `start` may be null.
void Combine(SparseRow entries, const float* matrix, Index step, Index width, const float* start,
             float* out) {
  for (Index j = 0; j < width; j += kLanes) {
    Lanes sum = start != nullptr ? Load(start + j) : Lanes{};
    for (size_t k = 0; k < entries.columns.size(); ++k)
      sum += entries.values[k] * Load(matrix + entries.columns[k] * step + j);
    simd::Store(sum, out + j);
  }
}

[[gnu::always_inline]] inline void Fetch(const float* first, Index count) {
  for (Index j = 0; j < count; j += kBlockUnit) __builtin_prefetch(first + j);
}

}  // namespace

void Forward(const Layer& layer, const float* x, const ScaledRows& inputs, TermSpan rows,
             Batch& out, Team& team) {
  const double work = inputs.Entries() * static_cast<double>(std::ssize(rows) * layer.outputs);
  team.Share(kEntryWork * work, [&](int part, int parts) {
    const Range own = PartOf(std::ssize(rows), part, parts);
    for (Index p = 0; p < layer.panels(); ++p) {
      const Panel panel = layer.PanelAt(p);
      for (Index i = own.begin; i < own.end; ++i) {
        if (i + 1 < own.end) {
          for (const int32_t j : inputs.Sparse(rows[i + 1]).columns)
            Fetch(x + panel.Row(j), panel.width);
        }
        float* sums = out.Row(i) + panel.output;
        Combine(inputs.Sparse(rows[i]), x + panel.first, panel.width, panel.width, x + panel.biases,
                sums);
        Activate(layer.activation, sums, panel.width);
      }
    }
  });
}

SparseGradient::SparseGradient(const ScaledRows& inputs, Index batch)
    : inputs_(inputs),
      reaches_all_(static_cast<double>(inputs.columns()) <=
                   inputs.Entries() * static_cast<double>(batch)),
      penalties_(inputs.columns(), 1),
      cursors_(inputs.columns()) {
  Index longest = 0;
  Index entries = 0;
  for (Index i = 0; i < inputs.rows(); ++i) {
    const std::span<const int32_t> columns = inputs.Sparse(i).columns;
    longest = std::max(longest, std::ssize(columns));
    entries += std::ssize(columns);
    for (const int32_t j : columns) ++cursors_[j];
  }
  for (int32_t j = 0; j < inputs.columns(); ++j) {
    const double absence =
        1 - static_cast<double>(std::exchange(cursors_[j], 0)) / static_cast<double>(inputs.rows());
    if (reaches_all_) {
      reached_.push_back(j);
    } else if (absence < 1) {
      penalties_[j] = static_cast<float>(1 / (1 - std::pow(absence, batch)));
    }
  }
  const Index room = std::min(batch * longest, 2 * entries);
  reached_.reserve(inputs.columns());
  starts_.reserve(inputs.columns() + 1);
  positions_.reserve(room);
  values_.reserve(room);
}

void SparseGradient::SortByFeature(TermSpan rows) {
  if (!reaches_all_) reached_.clear();
  for (const int32_t row : rows) {
    for (const int32_t j : inputs_.Sparse(row).columns) {
      if (cursors_[j]++ == 0 && !reaches_all_) reached_.push_back(j);
    }
  }
  starts_.assign(1, 0);
  for (const int32_t j : reached_)
    starts_.push_back(starts_.back() + std::exchange(cursors_[j], starts_.back()));
  positions_.resize(starts_.back());
  values_.resize(starts_.back());
  for (int32_t i = 0; i < std::ssize(rows); ++i) {
    const SparseRow row = inputs_.Sparse(rows[i]);
    for (size_t k = 0; k < row.columns.size(); ++k) {
      const Index place = cursors_[row.columns[k]]++;
      positions_[place] = i;
      values_[place] = row.values[k];
    }
  }
  for (const int32_t j : reached_) cursors_[j] = 0;
}

void SparseGradient::Differentiate(const Layer& layer, TermSpan rows, const Batch& slopes,
                                   const BlockUpdate& update, Team& team) {
  constexpr Index kAhead = 4;
  SortByFeature(rows);
  const BlockUpdate::Footprint memory = update.footprint();
  const Index features = std::ssize(reached_);
  const auto work = static_cast<double>((starts_.back() + 4 * features) * layer.outputs);
  team.Share(kEntryWork * work, [&](int part, int parts) {
    const Range own = PartOf(features, part, parts);
    alignas(64) float gradient[kPanelWidth];
    for (Index p = 0; p < layer.panels(); ++p) {
      const Panel panel = layer.PanelAt(p);
      for (Index k = own.begin; k < own.end; ++k) {
        for (Index a = 0; k + kAhead < own.end && a < memory.arrays; ++a)
          Fetch(memory.first + a * memory.step + panel.Row(reached_[k + kAhead]), panel.width);
        const SparseRow column{
            std::span(positions_).subspan(starts_[k], starts_[k + 1] - starts_[k]),
            values_.data() + starts_[k]};
        Combine(column, slopes.Row(0) + panel.output, slopes.step(), panel.width, nullptr,
                gradient);
        update.Apply(panel.Row(reached_[k]), panel.width, gradient, penalties_[reached_[k]]);
      }
      if (p % parts == part) DifferentiateBiases(panel, slopes, std::ssize(rows), update);
    }
  });
}

}  // namespace nadir::network
