#include "core/spectral/norm_bound.h"

#include <utility>

#include "core/linalg/lanczos.h"
#include "core/linalg/products.h"
#include "core/spectral/svd.h"

namespace nadir {
namespace {

// From below. Within a cluster the error falls as 1 / steps^2, so it is about the last gain.
double EstimateLargest(const Block& gram, double slack) {
  constexpr Index kMostSteps = 400;
  Lanczos lanczos([&](const Vector& x) -> Vector { return InnerProducts(gram, x); },
                  Probe(gram.rows()));
  double largest = 0;
  for (Index look = 8; look < kMostSteps; look += look / 2) {
    lanczos.RunTo(look);
    const double gain = lanczos.RitzValue(lanczos.steps() - 1) - largest;
    largest += gain;
    if (gain <= slack * largest / 2) break;
  }
  return largest;
}

}  // namespace

double LargestEigenvalueBound(Block gram, double slack, double estimate) {
  const Vector diagonal = gram.diagonal();
  const auto size = static_cast<double>(gram.rows());
  // A factor that is computed is exact for a matrix within (size + 1) epsilon times the trace.
  const double rounding = (size + 2) * size * kEpsilon;
  const double trace = diagonal.sum();
  if (!std::isfinite(trace)) return kInfinity;
  if (trace == 0) return 0;
  if (estimate <= 0) estimate = EstimateLargest(gram, slack);
  estimate = std::max(diagonal.maxCoeff(), estimate);
  const auto is_above = [&](double bound) {
    gram.triangularView<Eigen::StrictlyLower>() = -gram.transpose();
    gram.diagonal() = bound - diagonal.array();
    return FactorIfDefinite(gram);
  };
  const double step = std::max(slack, rounding) * estimate;
  double low = estimate;
  double high = estimate + step;
  while (high < trace && !is_above(high))
    low = std::exchange(high, estimate + 4 * (high - estimate));
  high = std::min(high, trace);
  while (high - low > 4 * step) {
    const double middle = (low + high) / 2;
    (is_above(middle) ? high : low) = middle;
  }
  return high * (1 + rounding);
}

double SpectralNormBound(const ConstBlockRef& matrix, double slack) {
  if (matrix.size() == 0) return 0;
  const double largest = matrix.cwiseAbs().maxCoeff();
  if (largest == 0) return 0;
  if (!std::isfinite(largest)) return kInfinity;
  if (largest < 1e-50 || largest > 1e50) {
    return largest * SpectralNormBound(matrix / largest, slack) * (1 + 1e-12);
  }
  Block gram = SmallerGram(matrix);
  // The most that rounding in the inner products can have moved an eigenvalue.
  const double rounding =
      static_cast<double>(std::max(matrix.rows(), matrix.cols()) + 2) * kEpsilon * gram.trace();
  return std::sqrt(LargestEigenvalueBound(std::move(gram), 2 * slack) + rounding);
}

}  // namespace nadir
