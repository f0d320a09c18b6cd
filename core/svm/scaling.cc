#include "core/svm/scaling.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/linalg/buffer.h"
#include "core/linalg/parallel.h"
#include "core/types/wording.h"

namespace nadir::svm {
namespace {

// Of a kernel's exponential or power.
constexpr double kLargeArgument = 1e3;

// The least and the greatest value of a column.
struct Extent {
  double low = kInfinity;
  double high = -kInfinity;
  Index entries = 0;

  void Add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
    ++entries;
  }
  double width() const { return high - low; }
};

std::vector<Extent> Extents(const Features& features, IndexSpan rows) {
  std::vector<Extent> extents(features.columns);
  for (const Index i : rows)
    ForEachInRow(features, i, [&](Index j, double value) { extents[j].Add(value); });
  for (Extent& extent : extents) {
    if (extent.entries < std::ssize(rows)) extent.Add(0);
  }
  return extents;
}

// The widths over these rows of the columns that vary, and those columns.
std::vector<std::pair<double, Index>> Widths(const Features& features, IndexSpan rows) {
  std::vector<std::pair<double, Index>> widths;
  const auto add = [&](Index j, const Extent& extent) {
    if (extent.width() > 0) widths.emplace_back(extent.width(), j);
  };
  if (!IsSparse(features)) {
    const std::vector<Extent> extents = Extents(features, rows);
    for (Index j = 0; j < features.columns; ++j) add(j, extents[j]);
    return widths;
  }
  // A few sparse rows touch few of the columns.
  std::unordered_map<Index, Extent> extents;
  for (const Index i : rows)
    ForEachInRow(features, i, [&](Index j, double value) { extents[j].Add(value); });
  for (auto& [j, extent] : extents) {
    if (extent.entries < std::ssize(rows)) extent.Add(0);
    add(j, extent);
  }
  return widths;
}

Features ScaledSparse(Features features, const Scaling& scaling) {
  auto& sparse = std::get<SparseMatrix>(features.matrix);
  std::vector<double> values;
  values.reserve(sparse.indices.size());
  for (Index i = 0; i < features.rows; ++i) {
    ForEachInRow(features, i,
                 [&](Index j, double value) { values.push_back(value / scaling.scales[j]); });
  }
  sparse.values = Own(features, std::move(values));
  return features;
}

}  // namespace

Scaling Scaling::Of(const Model& model) {
  if (!model.spec.svm.standardize) return {};
  const auto read = [&](const char* name) {
    const std::span<const double> values = model.annex.Find(name)->As<double>();
    return std::vector(values.begin(), values.end());
  };
  return {read("centers"), read("scales")};
}

void Scaling::Store(Annex& annex) const {
  if (scales.empty()) return;
  annex.arrays["centers"] = Tensor::Of(centers);
  annex.arrays["scales"] = Tensor::Of(scales);
}

Scaling MeasureScaling(const Features& features, std::span<const double> weights, bool centers) {
  Indices rows;
  for (Index i = 0; i < features.rows; ++i) {
    if (weights[i] > 0) rows.push_back(i);
  }
  const std::vector<Extent> extents = Extents(features, rows);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  // The weighted mean of term(j, x) over column j. `x` runs from 0 to 1 over the column's extent,
  // so that no square overflows or cancels.
  const auto mean_of = [&](auto term) {
    const auto at = [&](Index j, double value) {
      return term(j, (value - extents[j].low) / extents[j].width());
    };
    std::vector<double> sums(features.columns);
    std::vector<double> stored(features.columns);
    for (const Index i : rows) {
      ForEachInRow(features, i, [&](Index j, double value) {
        sums[j] += weights[i] * at(j, value);
        stored[j] += weights[i];
      });
    }
    for (Index j = 0; j < features.columns; ++j)
      sums[j] = (sums[j] + (stored[j] < total ? (total - stored[j]) * at(j, 0) : 0)) / total;
    return sums;
  };
  const std::vector<double> means = mean_of([](Index /*j*/, double x) { return x; });
  const std::vector<double> variances =
      mean_of([&](Index j, double x) { return (x - means[j]) * (x - means[j]); });
  Scaling scaling;
  for (Index j = 0; j < features.columns; ++j) {
    const Extent& extent = extents[j];
    const double scale = extent.width() * std::sqrt(variances[j]);
    const bool varies = std::isnormal(scale);
    scaling.centers.push_back(centers ? extent.low + (varies ? extent.width() * means[j] : 0) : 0);
    scaling.scales.push_back(varies ? scale : 1);
  }
  return scaling;
}

Features Scaled(Features features, const Scaling& scaling) {
  if (scaling.scales.empty()) return features;
  const bool is_sparse = IsSparse(features);
  if (is_sparse && AsVector(scaling.centers).isZero(0))
    return ScaledSparse(std::move(features), scaling);
  const Index columns = features.columns;
  const Index size = features.rows * columns;
  const auto values = std::make_shared<Buffer<double>>(size);
  ForEachRange(features.rows, static_cast<double>(size), [&](Range range) {
    for (Index i = range.begin; i < range.end; ++i) {
      double* row = values->data() + i * columns;
      const auto set = [&](Index j, double value) {
        row[j] = (value - scaling.centers[j]) / scaling.scales[j];
      };
      for (Index j = 0; is_sparse && j < columns; ++j) set(j, 0);
      ForEachInRow(features, i, set);
    }
  });
  const std::span<const double> all(values->data(), size);
  return {features.rows, columns, DenseMatrix{columns, false, all}, {values}};
}

std::string ScaleHint(const Features& features, IndexSpan rows, const Encoding& encoding,
                      double gamma) {
  constexpr Index kSampledEntries = 4'000;
  constexpr Index kLeastSample = 200;
  constexpr double kWideRatio = 50;
  const Index stride = std::max<Index>(
      1, std::min(Size(EntriesOf(features)) / kSampledEntries, std::ssize(rows) / kLeastSample));
  Indices sample;
  for (Index k = 0; k < std::ssize(rows); k += stride) sample.push_back(rows[k]);
  std::vector<std::pair<double, Index>> widths = Widths(features, sample);
  if (widths.empty()) return "";
  // A few columns that hardly vary, such as an image's corners, are no reason.
  const auto narrow = widths.begin() + std::ssize(widths) / 10;
  std::nth_element(widths.begin(), narrow, widths.end());
  const auto [widest, wide] = *std::max_element(narrow, widths.end());
  const std::string name = Quoted(encoding.FeatureName(wide));
  if (widest > kWideRatio * narrow->first) {
    return fmt::format(
        "The columns' scales differ widely: {} spans {:.3g} and {} only {:.3g}. An SVM favours "
        "the wide ones, and is slower to solve; consider --standardize.",
        name, widest, Quoted(encoding.FeatureName(narrow->second)), narrow->first);
  }
  if (gamma * widest * widest <= kLargeArgument) return "";
  return fmt::format(
      "The values are large for this kernel: column {} spans {:.3g}, and gamma is {:.3g}. "
      "Consider scaling them with --standardize, or a smaller --gamma.",
      name, widest, gamma);
}

std::string PolynomialHint(const Features& features, std::span<const double> weights,
                           double gamma) {
  const double argument = gamma * LargestSquare(features, weights);
  if (argument <= kLargeArgument) return "";
  return fmt::format(
      "The values are large for this kernel: gamma u.v reaches {:.3g}. Consider scaling them with "
      "--standardize, or a smaller --gamma.",
      argument);
}

}  // namespace nadir::svm
