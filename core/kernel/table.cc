#include "core/kernel/table.h"

#include "core/kernel/patches.h"
#include "core/kernel/working_set.h"
#include "core/linalg/interrupt.h"

namespace nadir::kernel {
namespace {

// Its products are the kernel's values.
template <class Real>
class TablePanels final : public Panels<Real> {
 public:
  TablePanels(const Coding& coding, const Features& features, Indices rows)
      : Panels<Real>(coding, features, std::move(rows)), places_(this->padded_size() + kSide) {
    for (Index i = 0; i < this->size(); ++i) places_[i] = coding.table->PlaceOf(this->rows_[i]);
  }

  void Multiply(Range panels, const Panels<Real>& sources, Pairs pairs,
                typename Panels<Real>::Receiver receive) const override {
    const auto& others = static_cast<const TablePanels&>(sources);
    alignas(64) Real values[kSide * kSide];
    for (Index source = 0; source < others.panels(); ++source) {
      CheckInterrupt();
      for (Index target = panels.begin; target < panels.end; ++target) {
        if (source >= pairs.For(target, others.panels())) continue;
        for (Index j = 0; j < others.Count(source); ++j)
          Read(others.places_[source * kSide + j], target, values + j * kSide);
        receive(target, source, values);
      }
    }
  }

 private:
  void Read(int32_t source, Index target, Real* __restrict values) const {
    // Less than this could make later products subnormal.
    constexpr double kLeast = std::is_same_v<Real, float> ? 1e-30 : 0;
    const double* column = this->coding_.table->Column(source);
    const int32_t* places = &places_[target * kSide];
    for (Index i = kSide; i < 2 * kSide; i += 4) __builtin_prefetch(column + places[i]);
    for (Index i = 0; i < kSide; ++i) {
      const double value = column[places[i]];
      values[i] = static_cast<Real>(std::abs(value) < kLeast ? 0 : value);
    }
  }

  std::vector<int32_t> places_;  // The filling stands for the table's first row.
};

}  // namespace

template <class Real>
std::unique_ptr<Panels<Real>> Panels<Real>::Tabled(const Coding& coding, const Features& features,
                                                   Indices rows) {
  return std::make_unique<TablePanels<Real>>(coding, features, std::move(rows));
}

template std::unique_ptr<Panels<float>> Panels<float>::Tabled(const Coding&, const Features&,
                                                              Indices);
template std::unique_ptr<Panels<double>> Panels<double>::Tabled(const Coding&, const Features&,
                                                                Indices);

// A stride of an odd number of cache lines keeps a row out of one cache set.
Table::Table(const Coding& coding, const Features& features, IndexSpan rows)
    : places_(features.rows),
      stride_(((std::ssize(rows) / 8 + 1) | 1) * 8),
      values_(stride_ * rows.size()) {
  for (int32_t place = 0; place < std::ssize(rows); ++place) places_[rows[place]] = place;
  const auto packed = Panels<double>::Of(coding, features, {rows.begin(), rows.end()});
  ForEachPatch(*packed, *packed, {.is_lower = true}, [&](const Patch<double>& patch) {
    patch.CopyTo(values_.data(), stride_, packed->Count(patch.target / kSide), /*mirrors=*/true);
  });
}

bool TablePays(const Coding& coding, const Outlook& outlook, double support_share) {
  constexpr double kStoreCycles = 8;
  const double pack = 3 * coding.mean_depth;
  const double exact = EntryCycles<double>(coding);
  const auto all = static_cast<double>(outlook.rows.size());
  const double price = all * (all * (exact / 2 + kStoreCycles) + pack);

  const double rows = outlook.problem_rows;
  const double support = support_share * rows;
  const double set = std::min<double>(rows, kFirstWorkingRows);
  const double steps = set == rows ? 1.5 : 3 + support / 200;
  const double searched = rows * std::min(rows, 1.15 * support + 200) + 0.3 * steps * set * set;
  const double saving = searched * (EntryCycles<float>(coding) - kTableCycles) +
                        0.6 * support * support * (exact - kTableCycles) +
                        (2 * rows + 1.5 * steps * set + support) * pack;
  return outlook.problems * saving > 1.2 * price;
}

}  // namespace nadir::kernel
