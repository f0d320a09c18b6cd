#include "core/stochastic/row_survey.h"

#include "core/linalg/interrupt.h"
#include "core/linalg/parallel.h"

namespace nadir {

RowSurvey::RowSurvey(const LinearTerms& linear, const Vector& whole_metric, const Array& weights)
    : metric(whole_metric.head(linear.rows.constants().size() + 1)), sizes(weights.size()) {
  const Rows& rows = linear.rows;
  const Index features = rows.constants().size();
  const double constants_size = metric.head(features).dot(rows.constants().cwiseAbs2());
  metric[features] += constants_size;
  added_size = 2 * constants_size;

  const Index width = rows.IsSparse() ? 32 : features;
  const int parts = PartsFor(static_cast<double>(sizes.size() * width));
  Block present = Block::Zero(rows.IsSparse() ? features + 1 : 0, parts);
  ForEachPart(parts, [&](int part) {
    Vector scratch(rows.IsSparse() ? 0 : features);
    const Range range = PartOf(sizes.size(), part, parts);
    for (Index i = range.begin; i < range.end; ++i) {
      if (i % 1024 == 0) CheckInterrupt();
      const Row row = rows.Read(i, scratch.data());
      double size = metric[features] + scratch.cwiseAbs2().dot(metric.head(scratch.size()));
      const double weight = weights[i];
      for (Index e = 0; row.columns != nullptr && e < row.size; ++e) {
        size += metric[row.columns[e]] * row.values[e] * row.values[e];
        present(row.columns[e], part) += weight;
      }
      sizes[i] = size;
    }
  });
  if (!rows.IsSparse()) return;
  presence = present.rowwise().sum() / weights.sum();
  presence[features] = 1;
}

}  // namespace nadir
