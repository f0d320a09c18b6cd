#include "core/spectral/subspace.h"

namespace nadir {
namespace {

// Spare vectors speed up the last wanted ones, and show that the rank is large enough.
Index WidthFor(Index rank) { return rank + 6 + rank / 8; }

// The largest |A v - s u| of the triples that are, or may turn out to be, above the threshold.
double WorstResidual(const Svd& svd, const Block& images, double threshold) {
  double worst = 0;
  for (Index k = 0; k < std::min(svd.rank(), images.cols()); ++k) {
    const double residual = (images.col(k) - svd.s[k] * svd.u.col(k)).norm();
    worst = std::max(worst, residual - std::max(threshold - svd.s[k], 0.0));
    if (svd.s[k] <= threshold) break;
  }
  return worst;
}

}  // namespace

MatrixOperator OperatorOf(const Block& matrix) {
  return {matrix.rows(), matrix.cols(), [&matrix](const Block& x) { return Product(matrix, x); },
          [&matrix](const Block& x) { return Product(matrix.transpose(), x); }};
}

void ResizeBasis(Block& basis, Index width, std::mt19937_64& random) {
  const Index kept = basis.cols();
  basis.conservativeResize(Eigen::NoChange, width);
  if (width <= kept) return;
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (double& entry : basis.rightCols(width - kept).reshaped()) entry = uniform(random);
  Orthonormalize(basis);
}

void LeadingSubspace::Resize(const MatrixOperator& matrix, Index width) {
  if (basis_.rows() != matrix.columns) basis_.resize(matrix.columns, 0);
  ResizeBasis(basis_, std::min({width, matrix.rows, matrix.columns}), random_);
}

Svd LeadingSubspace::Finish(const MatrixOperator& matrix, Block images) {
  Orthonormalize(images);
  Svd svd = Transposed(SvdOfTall(matrix.transpose_times(images)));
  svd.u = Product(images, svd.u);
  basis_ = svd.v;
  return svd;
}

Svd LeadingSubspace::Refine(const MatrixOperator& matrix, Index width) {
  Resize(matrix, width);
  return Finish(matrix, matrix.times(basis_));
}

Svd LeadingSubspace::Threshold(const MatrixOperator& matrix, double threshold,
                               const Effort& effort) {
  const Index most_rank = std::min({effort.most_rank, matrix.rows, matrix.columns});
  Svd svd = Refine(matrix, std::max(width(), WidthFor(0)));
  const auto rank = [&] { return std::min((svd.s.array() > threshold).count(), most_rank); };
  has_converged_ = false;
  for (int step = 1; step < effort.most_steps; ++step) {
    if (rank() == width() && rank() < most_rank) {
      svd = Refine(matrix, std::min(2 * width(), WidthFor(most_rank)));
      continue;
    }
    Block images = matrix.times(basis_);
    const double residual = WorstResidual(Truncated(svd, most_rank), images, threshold);
    if (residual <= effort.tolerance * threshold) {
      has_converged_ = rank() < effort.most_rank;
      break;
    }
    svd = Finish(matrix, std::move(images));
  }
  Resize(matrix, WidthFor(rank()));
  return Shrunk(Truncated(std::move(svd), most_rank), threshold);
}

Svd Thresholder::operator()(const Block& matrix, double threshold, double tolerance) {
  constexpr int kMostSteps = 30;
  constexpr int kCallsAfterFailure = 10;
  const Index side = std::min(matrix.rows(), matrix.cols());
  const Index width = std::max(subspace_.width(), WidthFor(0));
  if (exact_calls_left_ > 0) {
    --exact_calls_left_;
  } else if (6 * width <= side) {
    // So many steps cost about as much as all the singular values.
    const auto steps = static_cast<int>(std::min<Index>(side / width, kMostSteps));
    Svd svd = subspace_.Threshold(OperatorOf(matrix), threshold, {tolerance, steps, side / 6});
    if (subspace_.HasConverged()) return svd;
    exact_calls_left_ = kCallsAfterFailure;
  }
  Svd svd = ThresholdSingularValues(matrix, threshold);
  subspace_.StartFrom(svd.v);
  return svd;
}

}  // namespace nadir
