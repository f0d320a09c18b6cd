#include "core/linalg/cholesky.h"

#include <cmath>

#include "core/linalg/gemm.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/parallel.h"
#include "core/linalg/simd.h"

namespace nadir {
namespace {

constexpr Index kSolveBlock = 8;
constexpr Index kFactorBlock = 16;
constexpr Index kPanel = 8 * kFactorBlock;

}  // namespace

void Cholesky::Append(BlockRef columns) {
  const Index old_size = size();
  const Index added = columns.cols();
  factor_.Resize(old_size + added);
  const auto work = static_cast<double>(old_size * old_size * added) / 8;
  const int parts = static_cast<int>(std::clamp<Index>(added / 4, 1, PartsFor(work)));
  ForEachPart(parts, [&](int part) {
    const Index end = added * (part + 1) / parts;
    for (Index first = added * part / parts; first < end; first += 2 * kFactorBlock) {
      CheckInterrupt();
      SolveLower(columns.block(0, first, old_size, std::min(2 * kFactorBlock, end - first)));
    }
  });
  auto factor = factor_.view();
  factor.bottomLeftCorner(added, old_size) = columns.topRows(old_size).transpose();
  factor.bottomRightCorner(added, added) = columns.bottomRows(added);
  auto diagonal = factor.diagonal().tail(added);
  // An empty column gets a unit pivot.
  const Vector least_pivots = (diagonal.array() > 0).select(damping_ * diagonal, 1.0);
  diagonal += least_pivots;
  FactorColumns(old_size, least_pivots);
}

// Left-looking: a block of columns first takes the updates of all earlier ones. Where many
// columns are left, a panel of blocks takes those from before it in one matrix product.
void Cholesky::FactorColumns(Index first, const Vector& least_pivots) {
  auto factor = factor_.view();
  Block weights;
  Index taken = 0;  // The columns whose updates the present panel has.
  for (Index start = first; start < size(); start += kFactorBlock) {
    CheckInterrupt();
    const Index width = std::min(kFactorBlock, size() - start);
    if ((start - first) % kPanel == 0) {
      taken = size() - start >= 2 * kPanel ? start : 0;
      if (taken > 0) {
        const auto earlier = StridesOf(factor.bottomLeftCorner(size() - start, start));
        Gemm(earlier, earlier.Rows(0, kPanel).Transposed(),
             factor.block(start, start, size() - start, kPanel), -1, 1);
      }
    }
    weights = -factor.block(start, taken, width, start - taken).transpose();
    AddCombinations(factor_.columns().subspan(taken, start - taken), start, weights,
                    factor.block(start, start, size() - start, width));
    for (Index j = start; j < start + width; ++j) {
      auto column = factor.col(j).tail(size() - j);
      for (Index k = start; k < j; ++k) column -= factor(j, k) * factor.col(k).tail(size() - j);
      // Such a column is all rounding, which would grow from one dependent column to the next.
      if (column[0] < least_pivots[j - first] / 2) column.setZero();
      column[0] = std::max(column[0], least_pivots[j - first]);
      column *= 1 / std::sqrt(column[0]);
    }
  }
}

// With the removed rows gone, L L' = K K' + E E' for the kept columns K and the removed ones E.
void Cholesky::Remove(IndexSpan positions) {
  const Index first = positions.front();
  const Index new_size = size() - std::ssize(positions);
  // Copies the kept rows from `row` on to their new places.
  const auto compact = [&](const double* from, Index row, double* to) {
    size_t gone = std::lower_bound(positions.begin(), positions.end(), row) - positions.begin();
    for (; gone <= positions.size(); ++gone) {
      const Index end = gone < positions.size() ? positions[gone] : size();
      std::memmove(to + row - gone, from + row, (end - row) * sizeof(double));
      row = end + 1;
    }
  };
  for (Index j = 0; j < first; ++j) compact(factor_.column(j), first, factor_.column(j));
  Block extra(new_size, positions.size());
  Index removed = 0;
  for (Index j = first; j < size() && j - removed < new_size; ++j) {
    if (removed < extra.cols() && positions[removed] == j) {
      compact(factor_.column(j), j, extra.col(removed++).data());
    } else {
      compact(factor_.column(j), j, factor_.column(j - removed));
      Absorb(j - removed, extra.leftCols(removed));
    }
  }
  factor_.Resize(new_size);
}

// The Householder reflection of [L(:, j), extra] that clears row j of `extra`.
void Cholesky::Absorb(Index j, BlockRef extra) {
  constexpr Index kLanes = simd::kLanes<double>;
  double* column = factor_.column(j);
  const Vector row = extra.row(j);
  const double norm = std::sqrt(column[j] * column[j] + row.squaredNorm());
  const double lead = column[j] + norm;
  const double scale = 1 / (norm * lead);
  column[j] = norm;
  const Index count = extra.cols();
  const Index stride = extra.outerStride();
  Index i = j + 1;
  for (; i + kLanes <= extra.rows(); i += kLanes) {
    double* entries = &extra(i, 0);
    const auto own = simd::Load<double>(column + i);
    auto along = lead * own;
    for (Index k = 0; k < count; ++k) along += row[k] * simd::Load<double>(entries + k * stride);
    along *= scale;
    simd::Store(lead * along - own, column + i);
    for (Index k = 0; k < count; ++k) {
      simd::Store(simd::Load<double>(entries + k * stride) - row[k] * along, entries + k * stride);
    }
  }
  for (; i < extra.rows(); ++i) {
    double along = lead * column[i];
    for (Index k = 0; k < count; ++k) along += row[k] * extra(i, k);
    along *= scale;
    column[i] = lead * along - column[i];
    for (Index k = 0; k < count; ++k) extra(i, k) -= row[k] * along;
  }
}

void Cholesky::Solve(BlockRef vectors) const {
  SolveLower(vectors);
  SolveUpper(vectors);
}

void Cholesky::SolveLower(BlockRef vectors) const {
  const auto factor = factor_.view();
  Block weights(kSolveBlock, vectors.cols());
  for (Index start = 0; start < vectors.rows(); start += kSolveBlock) {
    const Index end = std::min(start + kSolveBlock, vectors.rows());
    for (Index j = start; j < end; ++j) {
      const double inverse = 1 / factor(j, j);
      for (Index v = 0; v < vectors.cols(); ++v) {
        double value = vectors(j, v);
        for (Index k = start; k < j; ++k) value -= factor(j, k) * vectors(k, v);
        vectors(j, v) = value * inverse;
        weights(j - start, v) = -vectors(j, v);
      }
    }
    AddCombinations(factor_.columns().subspan(start, end - start), end,
                    weights.topRows(end - start), vectors.bottomRows(vectors.rows() - end));
  }
}

void Cholesky::SolveUpper(BlockRef vectors) const {
  const auto factor = factor_.view();
  Block known(kSolveBlock, vectors.cols());
  for (Index end = size(); end > 0; end -= kSolveBlock) {
    const Index start = std::max<Index>(end - kSolveBlock, 0);
    Dots(factor_.columns().subspan(start, end - start), end, vectors.bottomRows(size() - end),
         known.topRows(end - start));
    for (Index j = end - 1; j >= start; --j) {
      for (Index v = 0; v < vectors.cols(); ++v) {
        double value = vectors(j, v) - known(j - start, v);
        for (Index k = j + 1; k < end; ++k) value -= factor(k, j) * vectors(k, v);
        vectors(j, v) = value / factor(j, j);
      }
    }
  }
}

}  // namespace nadir
