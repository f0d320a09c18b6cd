#include "core/completion/residual_norm.h"

#include <algorithm>

#include "core/linalg/gram.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/lanczos.h"
#include "core/linalg/products.h"
#include "core/linalg/share_out.h"
#include "core/spectral/norm_bound.h"

namespace nadir {
namespace {

// R'R x, in one pass.
Vector MultiplyByGram(const KnownEntries& lines, const Vector& values, const Vector& x) {
  const int parts = PartsFor(2 * static_cast<double>(lines.size()));
  Block sums = Block::Zero(x.size(), parts);
  ForEachPart(parts, [&](int part) {
    const int32_t* indices = lines.indices.data();
    double* sum = sums.col(part).data();
    const Range range = RowsOfPart(lines, part, parts);
    for (Index line = range.begin; line < range.end; ++line) {
      const int64_t begin = lines.starts[line];
      const int64_t end = lines.starts[line + 1];
      double dot = 0;
#pragma omp simd reduction(+ : dot)
      for (int64_t k = begin; k < end; ++k) dot += values[k] * x[indices[k]];
      for (int64_t k = begin; k < end; ++k) sum[indices[k]] += dot * values[k];
    }
  });
  return sums.rowwise().sum();
}

// The first of a line's entries at `index` or beyond.
int64_t PlaceOf(const KnownEntries& lines, Index line, Index index) {
  const auto first = lines.indices.begin();
  return std::lower_bound(first + lines.starts[line], first + lines.starts[line + 1], index) -
         first;
}

// R'R, a column at a time so that the sums stay in the cache. `pairs` is its multiplications.
Block SparseGram(const BothWays& entries, const Vector& values, double pairs) {
  const KnownEntries& few = entries.few();
  const KnownEntries& many = entries.many();
  Block gram = Block::Zero(few.rows, few.rows);
  ShareOut(few.rows, PartsFor(pairs), [&](int /*part*/, Index i) {
    CheckInterrupt();
    double* column = gram.col(i).data();
    for (int64_t e = few.starts[i]; e < few.starts[i + 1]; ++e) {
      const Index line = few.indices[e];
      const int64_t last = PlaceOf(many, line, i);
      const double value = values[last];
      for (int64_t k = many.starts[line]; k <= last; ++k)
        column[many.indices[k]] += value * values[k];
    }
  });
  MirrorUpperTriangle(gram);
  return gram;
}

Block DenseGram(const KnownEntries& many, const Vector& values) {
  Block gram(many.columns, many.columns);
  const auto read = [&](Range lines, Range indices, double* tile) {
    for (Index line = lines.begin; line < lines.end; ++line, tile += kTileWidth) {
      std::fill_n(tile, indices.size(), 0.0);
      for (int64_t k = PlaceOf(many, line, indices.begin);
           k < many.starts[line + 1] && many.indices[k] < indices.end; ++k) {
        tile[many.indices[k] - indices.begin] = values[k];
      }
    }
  };
  ComputeGram(many.rows, read, Precision::kDouble, gram);
  return gram;
}

}  // namespace

double EstimateNorm(const BothWays& entries, const Vector& values, double level, double accuracy) {
  constexpr Index kMostSteps = 400;
  const double scale = values.cwiseAbs().maxCoeff();
  if (scale == 0) return 0;
  const auto multiply = [&](const Vector& x) -> Vector {
    return MultiplyByGram(entries.many(), values, x / scale) / scale;
  };
  Lanczos lanczos(multiply, Probe(entries.few().rows));
  double norm = 0;
  for (Index look = 6; look < kMostSteps; look += look / 2) {
    lanczos.RunTo(look);
    const double gain = scale * std::sqrt(lanczos.RitzValue(lanczos.steps() - 1)) - norm;
    norm += gain;
    if (gain <= 0.05 * std::max(norm - level, accuracy * level)) break;
  }
  return norm;
}

double BoundNorm(const BothWays& entries, const Vector& values, double estimate, double slack) {
  constexpr double kDenseSpeedUp = 20;
  const KnownEntries& many = entries.many();
  const double scale = values.norm();
  if (scale == 0) return 0;
  const Vector scaled = values / scale;
  double pairs = 0;
  for (Index line = 0; line < many.rows; ++line) pairs += std::pow(many.CountIn(line), 2) / 2;
  const auto lines = static_cast<double>(many.rows);
  Block gram = kDenseSpeedUp * pairs < lines * std::pow(many.columns, 2) / 2
                   ? SparseGram(entries, scaled, pairs)
                   : DenseGram(many, scaled);
  // The most that rounding in the sums can have moved an eigenvalue, as the trace is 1.
  const double rounding = (lines + 4) * kEpsilon;
  const double bound =
      LargestEigenvalueBound(std::move(gram), 2 * slack, std::pow(estimate / scale, 2));
  return scale * std::sqrt(bound + rounding);
}

}  // namespace nadir
