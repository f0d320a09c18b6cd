#include "core/completion/offsets.h"

#include "core/completion/spreads.h"
#include "core/encoding/finite_mean.h"

namespace nadir {
namespace {

Tensor TensorOf(const Vector& vector) {
  return Tensor::Of(std::vector(vector.begin(), vector.end()));
}

// What the mean and the other side's offsets leave of the entries, by row or by column.
struct Remainders {
  Array counts;
  Array sums;
  double squares = 0;

  Remainders(const KnownEntries& entries, const Offsets& offsets, bool by_row)
      : counts(Array::Zero(by_row ? entries.rows : entries.columns)), sums(counts) {
    for (Index i = 0; i < entries.rows; ++i) {
      for (int64_t k = entries.starts[i]; k < entries.starts[i + 1]; ++k) {
        const Index j = entries.indices[k];
        const double left =
            entries.values[k] - offsets.mean - (by_row ? offsets.columns[j] : offsets.rows[i]);
        ++counts[by_row ? i : j];
        sums[by_row ? i : j] += left;
        squares += left * left;
      }
    }
  }

  double UsedLines() const { return counts.min(1).sum(); }
  Vector Shrunk(double shrinkage) const { return sums / (counts.max(1) + shrinkage); }

  // The variance within lines over that between them, by moments. Offsets that are only noise would
  // add to the rank that X must find, and so are shrunk to next to nothing.
  double EstimateShrinkage() const {
    constexpr double kUsual = 5;
    constexpr double kUsualWeight = 4;  // In lines, so that it decides for small inputs.
    const double lines = UsedLines();
    if (counts.sum() == lines) return kUsual;
    const double explained = (sums.square() / counts.max(1)).sum();
    const double within = (squares - explained) / (counts.sum() - lines);
    if (!(within > 0)) return 0;
    const double ratio = std::max(explained / within - lines, 0.0) / counts.sum();
    return (lines + kUsualWeight) / (lines * ratio + kUsualWeight / kUsual);
  }
};

}  // namespace

void Offsets::SubtractFrom(KnownEntries& entries) const {
  for (Index i = 0; i < entries.rows; ++i) {
    for (int64_t k = entries.starts[i]; k < entries.starts[i + 1]; ++k) {
      const Index j = entries.indices[k];
      entries.values[k] = ((entries.values[k] - mean) - (rows[i] + columns[j])) / scales[j];
    }
  }
}

void Offsets::StoreIn(Annex& annex) const {
  annex.arrays["mean"] = Tensor::Of(std::vector{mean});
  annex.arrays["row_offset"] = TensorOf(rows);
  annex.arrays["column_offset"] = TensorOf(columns);
  annex.arrays["offset_shrinkage"] = Tensor::Of(std::vector{row_shrinkage, column_shrinkage});
  if ((scales.array() != 1).any()) annex.arrays["column_scale"] = TensorOf(scales);
}

Offsets Offsets::Load(const Annex& annex) {
  const Tensor& shrinkage = *annex.Find("offset_shrinkage");
  Offsets offsets{(*annex.Find("mean"))[0], AsVector(annex.Find("row_offset")->As<double>()),
                  AsVector(annex.Find("column_offset")->As<double>()), shrinkage[0], shrinkage[1]};
  if (const Tensor* scales = annex.Find("column_scale"))
    offsets.scales = AsVector(scales->As<double>());
  return offsets;
}

Vector BestRowOffsets(const KnownEntries& entries, const Offsets& offsets) {
  return Remainders(entries, offsets, /*by_row=*/true).Shrunk(offsets.row_shrinkage);
}

Offsets FitOffsets(const KnownEntries& entries, const Spec& spec) {
  constexpr int kSweepsThatEstimate = 2;
  constexpr int kMostSweeps = 30;
  constexpr double kSettled = 1e-4;
  Offsets offsets{0, Vector::Zero(entries.rows), Vector::Zero(entries.columns)};
  if (spec.matrix.no_center) return offsets;
  if (spec.svm.standardize) {
    const ColumnSpreads spreads(entries);
    offsets.columns = spreads.means;
    offsets.scales = spreads.Scales();
    return offsets;
  }
  FiniteMean mean;
  for (const double value : entries.values) mean.Add(value, 1);
  offsets.mean = mean.Value();

  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    const auto fit = [&](const Remainders& left, double& shrinkage) {
      if (sweep < kSweepsThatEstimate)
        shrinkage = spec.matrix.offset_shrinkage.value_or(left.EstimateShrinkage());
      return left.Shrunk(shrinkage);
    };
    const Vector before = offsets.columns;
    const Remainders by_column(entries, offsets, /*by_row=*/false);
    offsets.columns = fit(by_column, offsets.column_shrinkage);
    const Remainders by_row(entries, offsets, /*by_row=*/true);
    offsets.rows = fit(by_row, offsets.row_shrinkage);
    const double change = (offsets.columns - before).norm();
    if (sweep >= kSweepsThatEstimate && change <= kSettled * before.norm()) break;
    // Moving a constant from the columns to the rows changes only the shrinkage's terms, and sweeps
    // alone would take long to balance them.
    const double stiffness = offsets.row_shrinkage * by_row.UsedLines() +
                             offsets.column_shrinkage * by_column.UsedLines();
    if (stiffness == 0) continue;
    const double shift = (offsets.column_shrinkage * offsets.columns.sum() -
                          offsets.row_shrinkage * offsets.rows.sum()) /
                         stiffness;
    offsets.rows.array() += shift * by_row.counts.min(1);
    offsets.columns.array() -= shift * by_column.counts.min(1);
  }
  return offsets;
}

}  // namespace nadir
