// A panel of targets is spread into a table with a line for each column that it uses. Each entry of
// a source then meets all those targets in a few vector operations.
#include <algorithm>
#include <cmath>

#include "core/design/by_rows.h"
#include "core/kernel/panels.h"
#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"

namespace nadir::kernel {
namespace {

template <class Real>
class SparsePanels final : public Panels<Real> {
 public:
  SparsePanels(const Coding& coding, const Features& features, Indices rows)
      : Panels<Real>(coding, features, std::move(rows)) {
    const std::vector<int32_t>& used = coding.used_columns;
    const double scale = std::sqrt(coding.kernel.gamma);
    columns_ = used.empty() ? features.columns : std::ssize(used);
    for (Index i = 0; i < this->size(); ++i) {
      double square = 0;
      ForEachInRow(features, this->rows_[i], [&](Index column, double value) {
        if (value == 0) return;
        value *= scale;
        square += value * value;
        if (!used.empty()) {
          const auto found = std::lower_bound(used.begin(), used.end(), column);
          if (found == used.end() || *found != column) return;
          column = found - used.begin();
        }
        entries_.push_back({static_cast<int32_t>(column), static_cast<Real>(value)});
      });
      this->squares_[i] = static_cast<Real>(square);
      starts_.push_back(std::ssize(entries_));
    }
    for (Index panel = 0; panel < this->panels(); ++panel)
      most_lines_ = std::max(most_lines_, std::min(columns_, std::ssize(PanelEntries(panel))));
  }

  void Multiply(Range panels, const Panels<Real>& sources, Pairs pairs,
                typename Panels<Real>::Receiver receive) const override {
    const auto& others = static_cast<const SparsePanels&>(sources);
    // Line 0 stays zero, for the columns that no target has.
    std::vector<uint32_t> line_of(columns_);
    const Buffer<Real> table((most_lines_ + 1) * kSide);
    std::fill_n(table.data(), kSide, Real{0});
    alignas(64) Real products[kSide * kSide];
    for (Index target = panels.begin; target < panels.end; ++target) {
      Spread(target, line_of.data(), table.data());
      const Index end = pairs.For(target, others.panels());
      for (Index source = 0; source < end; ++source) {
        if (source % 64 == 0) CheckInterrupt();
        for (Index j = 0; j < others.Count(source); ++j) {
          const Index row = source * kSide + j;
          MultiplyRow(others.Entries(row, 1), line_of.data(), table.data(), products + j * kSide);
        }
        receive(target, source, products);
      }
      for (const Entry& entry : PanelEntries(target)) line_of[entry.column] = 0;
    }
  }

 private:
  struct Entry {
    int32_t column;
    Real value;
  };

  std::span<const Entry> Entries(Index first_row, Index rows) const {
    return {entries_.data() + starts_[first_row], entries_.data() + starts_[first_row + rows]};
  }
  std::span<const Entry> PanelEntries(Index panel) const {
    return Entries(panel * kSide, this->Count(panel));
  }

  void Spread(Index panel, uint32_t* line_of, Real* table) const {
    uint32_t lines = 0;
    for (Index i = 0; i < this->Count(panel); ++i) {
      for (const Entry& entry : Entries(panel * kSide + i, 1)) {
        uint32_t& line = line_of[entry.column];
        if (line == 0) {
          line = ++lines;
          for (Index k = 0; k < kSide; k += simd::kLanes<Real>)
            simd::Store(simd::Pack<Real>{}, table + line * kSide + k);
        }
        table[line * kSide + i] = entry.value;
      }
    }
  }

  static void MultiplyRow(std::span<const Entry> row, const uint32_t* line_of, const Real* table,
                          Real* products) {
    constexpr Index kLanes = simd::kLanes<Real>;
    constexpr Index kPacks = kSide / kLanes;
    simd::Pack<Real> sums[kPacks] = {};
    for (const Entry& entry : row) {
      const Real* line = table + line_of[entry.column] * kSide;
      for (Index k = 0; k < kPacks; ++k)
        sums[k] += simd::Load<Real>(line + k * kLanes) * entry.value;
    }
    for (Index k = 0; k < kPacks; ++k) simd::Store(sums[k], products + k * kLanes);
  }

  Index columns_ = 0;
  Index most_lines_ = 0;
  Indices starts_ = {0};
  std::vector<Entry> entries_;
};

}  // namespace

template <class Real>
std::unique_ptr<Panels<Real>> Panels<Real>::Sparse(const Coding& coding, const Features& features,
                                                   Indices rows) {
  return std::make_unique<SparsePanels<Real>>(coding, features, std::move(rows));
}

template std::unique_ptr<Panels<float>> Panels<float>::Sparse(const Coding&, const Features&,
                                                              Indices);
template std::unique_ptr<Panels<double>> Panels<double>::Sparse(const Coding&, const Features&,
                                                                Indices);

}  // namespace nadir::kernel
