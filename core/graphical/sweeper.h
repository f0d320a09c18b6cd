// Passes over the columns of the dual matrix W, in single or double precision.
#pragma once

#include <atomic>

#include "core/graphical/column_update.h"
#include "core/linalg/parallel.h"

namespace nadir::graphical {

// The columns of a panel are found side by side, from the same W, and then written together, so
// that their rows share cache lines. The result does not depend on the number of threads.
template <class Real>
class Sweeper {
 public:
  // columns(j) gives column j of C and of W, but for the diagonal. Several threads call it.
  Sweeper(const Array& roots, absl::FunctionRef<std::pair<Array, Array>(Index)> columns)
      : dual_{Square<Real>(roots.size()), Square<Real>(roots.size())},
        panel_(std::min(kWidestPanel, size()) * stride()) {
    dual_.precisions = dual_.roots.setZero(stride());
    dual_.roots.head(size()) = roots.cast<Real>();
    ForEachRange(size(), static_cast<double>(2 * size() * size()), [&](Range range) {
      for (Index j = range.begin; j < range.end; ++j) {
        CheckInterrupt();
        Real* __restrict c = dual_.c.column(j);
        Real* __restrict w = dual_.w.column(j);
        const auto [centers, values] = columns(j);
        std::copy_n(centers.data(), size(), c);
        std::copy_n(values.data(), size(), w);
        for (Index i = size(); i < stride(); ++i) c[i] = w[i] = 0;
        c[j] = w[j] = 1;
      }
    });
  }

  Array Column(Index j) const { return dual_.w.view().col(j).template cast<double>(); }

  // Returns the sums over the columns. `work` is about that of one column.
  ColumnChange Sweep(Index width, double work, const Pace& pace,
                     std::span<Regression> regressions) {
    const int parts =
        static_cast<int>(std::min<Index>(width, PartsFor(work * static_cast<double>(width) / 2)));
    while (std::ssize(updates_) < parts) updates_.emplace_back(size(), stride());
    for (Index j = 0; j < size(); ++j)
      dual_.precisions[j] = static_cast<Real>(1 / regressions[j].variance);
    ColumnChange total;
    ColumnChange changes[kWidestPanel];
    for (Index first = 0; first < size(); first += width) {
      if (width > 1 || first % 16 == 0) CheckInterrupt();
      const Index count = std::min(width, size() - first);
      std::atomic<Index> next = 0;
      ForEachPart(parts, [&](int part) {
        for (Index k = next++; k < count; k = next++) {
          changes[k] = updates_[part].Run(dual_, first + k, pace, regressions[first + k], Fresh(k));
        }
      });
      for (const ColumnChange& change : std::span(changes, count)) {
        if (change.failed) return change;
        total = {total.square + change.square, total.noise + change.noise,
                 total.work + change.work};
      }
      ForEachRange(size(), static_cast<double>(4 * count * size()),
                   [&](Range rows) { Write(first, count, rows); });
      Reconcile(first, regressions.subspan(first, count));
    }
    return total;
  }

 private:
  Index size() const { return dual_.w.size(); }
  Index stride() const { return dual_.w.stride(); }
  Real* Fresh(Index k) const { return panel_.data() + k * stride(); }

  // All but the entries where the panel's columns meet.
  void Write(Index first, Index count, Range rows) const {
    const Index step = stride();
    for (Index k = 0; k < count; ++k)
      std::copy_n(Fresh(k) + rows.begin, rows.size(), dual_.w.column(first + k) + rows.begin);
    for (Index i = rows.begin; i < rows.end; ++i) {
      if (i >= first && i < first + count) continue;
      Real* __restrict to = dual_.w.column(i) + first;
      __builtin_prefetch(to + 8 * step, 1);
      const Real* __restrict from = Fresh(0) + i;
      for (Index k = 0; k < count; ++k) to[k] = from[k * step];
    }
  }

  // Two columns of a panel each propose a value for the entry that they share. A side of the box
  // stands. Otherwise it is what the later regression makes of the earlier column.
  void Reconcile(Index first, std::span<const Regression> regressions) const {
    constexpr Index kLanes = simd::kLanes<Real>;
    const auto set = [&](Index e, Index k, Real value) {
      dual_.w.column(first + k)[first + e] = dual_.w.column(first + e)[first + k] = value;
    };
    for (Index k = 1; k < std::ssize(regressions); ++k) {
      for (Index e = 0; e < k; ++e) set(e, k, Fresh(e)[first + k]);
    }
    const Index start = first / kLanes * kLanes;
    for (Index k = 1; k < std::ssize(regressions); ++k) {
      const auto& [variables, coefficients, variance] = regressions[k];
      Real sums[kWidestPanel + kLanes];
      for (Index at = start; at < first + k; at += kLanes) {
        simd::Pack<Real> sum = {};
        for (size_t a = 0; a < variables.size(); ++a)
          sum += static_cast<Real>(coefficients[a]) *
                 simd::Load<Real>(dual_.w.column(variables[a]) + at);
        simd::Store(sum, sums + (at - start));
      }
      for (const int32_t i : variables) {
        if (i >= first && i < first + k) sums[i - start] = Fresh(k)[i];
      }
      const Real* c = dual_.c.column(first + k);
      for (Index i = first; i < first + k; ++i)
        set(i - first, k, Clip(sums[i - start], c[i], dual_.roots[i] * dual_.roots[first + k]));
    }
  }

  Dual<Real> dual_;
  Buffer<Real> panel_;
  std::vector<ColumnUpdate<Real>> updates_;
};

}  // namespace nadir::graphical
