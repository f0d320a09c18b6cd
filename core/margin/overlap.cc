#include "core/margin/overlap.h"

#include "core/linalg/products.h"
#include "core/losses/one_sided.h"

namespace nadir {
namespace {

constexpr double kAllowedChange = 1e-10;

bool CancelsOut(const SignedRows& matrix, Array alpha) {
  if (matrix.has_intercept())
    BalanceClasses(matrix.signs(), Array::Constant(alpha.size(), kInfinity), alpha);
  Index heaviest = 0;
  if (!(alpha.maxCoeff(&heaviest) > 0)) return false;
  Vector origin = Vector::Zero(matrix.features());
  if (matrix.center().size() > 0) matrix.Read(heaviest, origin.data());
  Array sums = Array::Zero(origin.size());
  Array sizes = sums;
  Vector scratch(matrix.ScratchSize());
  for (const Index i : Where(alpha.size(), [&](Index i) { return alpha[i] > 0; })) {
    const Row row = matrix.Read(i, scratch.data());
    const double sign = matrix.signs()[i];
    for (Index k = 0; k < row.size; ++k) {
      const Index j = row.columns != nullptr ? row.columns[k] : k;
      const double term = alpha[i] * (row.values[k] - origin[j]);
      sums[j] += sign * term;
      sizes[j] += std::abs(term);
    }
  }
  return (sums.abs() <= kAllowedChange * sizes).all();
}

}  // namespace

// An alpha that grows without limit keeps small entries on rows that have no part in the proof.
bool ProvesOverlap(const SignedRows& matrix, const Array& alpha) {
  const double largest = alpha.size() > 0 ? alpha.maxCoeff() : 0;
  if (!(largest > 0 && largest < kInfinity)) return false;
  const Array shares = alpha.max(0) / largest;
  const Array large = (shares > 1e-7).select(shares, 0);
  return CancelsOut(matrix, shares) || ((large != shares).any() && CancelsOut(matrix, large));
}

Array PlainOverlap(const SignedRows& matrix) {
  constexpr int kMostTries = 8;
  const Vector probe = Probe(matrix.features());
  Vector scratch(matrix.ScratchSize());
  Vector marks(matrix.rows());
  for (const Index i : matrix.all()) {
    const Row row = matrix.Read(i, scratch.data());
    marks[i] = row.size > 0 ? Dot(row, probe.data()) : 0;
  }
  Indices order = matrix.all();
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return std::pair(marks[a], a) < std::pair(marks[b], b); });
  int tries = 0;
  for (size_t k = 0; k < order.size() && tries < kMostTries; ++k) {
    const Index i = order[k];
    const bool is_zero = marks[i] == 0 && !matrix.has_intercept();
    const Index other = is_zero || k == 0 ? i : order[k - 1];
    if (!is_zero && (marks[other] != marks[i] || matrix.signs()[other] == matrix.signs()[i]))
      continue;
    Array alpha = Array::Zero(matrix.rows());
    alpha[i] = alpha[other] = 1;
    if (ProvesOverlap(matrix, alpha)) return alpha;
    ++tries;
  }
  return {};
}

}  // namespace nadir
