#include "core/completion/spreads.h"

#include "core/encoding/finite_mean.h"

namespace nadir {

ColumnSpreads::ColumnSpreads(const KnownEntries& entries)
    : means(entries.columns), deviations(entries.columns) {
  std::vector<FiniteMean> values(entries.columns);
  std::vector<FiniteMean> squares(entries.columns);
  for (Index k = 0; k < entries.size(); ++k) values[entries.indices[k]].Add(entries.values[k], 1);
  for (Index j = 0; j < entries.columns; ++j) means[j] = values[j].Value();
  for (Index k = 0; k < entries.size(); ++k) {
    const Index j = entries.indices[k];
    squares[j].Add(std::pow(entries.values[k] - means[j], 2), 1);
  }
  for (Index j = 0; j < entries.columns; ++j) deviations[j] = std::sqrt(squares[j].Value());
}

bool HasUnlikeColumns(const KnownEntries& entries) {
  constexpr double kMostRatio = 5;
  if (2 * entries.size() <= entries.rows * entries.columns) return false;
  const Array deviations = ColumnSpreads(entries).deviations;
  return (deviations > 0 && kMostRatio * deviations < deviations.maxCoeff()).any();
}

}  // namespace nadir
