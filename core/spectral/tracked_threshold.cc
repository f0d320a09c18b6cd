#include "core/spectral/tracked_threshold.h"

#include "core/linalg/buffer.h"
#include "core/spectral/subspace.h"

namespace nadir {
namespace {

// The singular values and right vectors of a matrix, from its Gram matrix. Eigenvalues are right to
// epsilon times the largest. The SVD of a Cholesky factor takes longer, and squares nothing.
Svd RootsOf(Block gram, bool is_delicate) {
  if (Block factor = gram; is_delicate && FactorIfDefinite(factor)) {
    factor.triangularView<Eigen::StrictlyUpper>().setZero();
    return Transposed(ThinSvd(std::move(factor)));
  }
  Eigenpairs<double> pairs = SymmetricEigen(std::move(gram));
  return {.s = pairs.values.cwiseMax(0).cwiseSqrt(), .v = std::move(pairs.vectors)};
}

template <class T>
Block Total(const std::vector<MatrixOf<T>>& terms) {
  Block sum = terms.front().template cast<double>();
  for (size_t k = 1; k < terms.size(); ++k) sum += terms[k].template cast<double>();
  return sum;
}

}  // namespace

template <class T>
TrackedThreshold<T>::TrackedThreshold(const Svd& start, uint64_t seed)
    : random_(seed),
      basis_(start.u),
      left_(start.u * start.s.asDiagonal()),
      mixing_(Block::Identity(start.rank(), start.rank())),
      weights_(left_.cast<T>()),
      coordinates_(start.v.cast<T>()),
      values_(start.s) {
  ResizeBasis(basis_, WidthAround(start.rank()), random_);
  Orthonormalize(basis_);
}

template <class T>
int TrackedThreshold<T>::Parts() const {
  return PartsFor(static_cast<double>(basis_.size()) * static_cast<double>(coordinates_.rows()) /
                  4);
}

template <class T>
bool TrackedThreshold<T>::IsSquarish() const {
  return basis_.rows() >= 100 && coordinates_.rows() < 10 * basis_.rows();
}

// Whole tiles of a product. Past some share of the rows, all of them are cheaper.
template <class T>
Index TrackedThreshold<T>::WidthFor(Index wanted) const {
  const Index width = (wanted + 7) / 8 * 8;
  return 100 * width > (IsSquarish() ? 50 : 75) * basis_.rows() ? basis_.rows() : width;
}

template <class T>
Index TrackedThreshold<T>::WidthAround(Index rank) const {
  return WidthFor(rank + std::max<Index>(18, rank / 6));
}

template <class T>
void TrackedThreshold<T>::ForEachPanel(Visit visit) const {
  constexpr Index kPanelEntries = 1 << 16;
  constexpr Index kUnit = 192;
  const Index rows = basis_.rows();
  const Index most = std::max<Index>(kPanelEntries / rows / kUnit, 1) * kUnit;
  const int parts = Parts();
  ForEachPart(parts, [&](int part) {
    const Range own = PartOf(coordinates_.rows(), part, parts);
    const Buffer<T> panel(rows * std::min(most, own.size()));
    for (Index first = own.begin; first < own.end; first += most) {
      const Range columns{first, std::min(first + most, own.end)};
      Gemm(StridesOf(weights_), StridesOf(coordinates_).Rows(first, columns.size()).Transposed(),
           Eigen::Map<MatrixOf<T>>(panel.data(), rows, columns.size()));
      visit(part, columns, panel.data());
    }
  });
}

template <class T>
void TrackedThreshold<T>::Step(const MatrixOf<T>& matrix, double threshold, Visit revise) {
  const Index width = basis_.cols();
  const bool is_complete = width == basis_.rows();
  const MatrixOf<T> basis = basis_.cast<T>();
  next_coordinates_.resize(matrix.cols(), width);
  std::vector<MatrixOf<T>> grams(Parts(), MatrixOf<T>::Zero(width, width));
  std::vector<MatrixOf<T>> images(Parts(),
                                  MatrixOf<T>::Zero(matrix.rows(), is_complete ? 0 : width));
  ForEachPanel([&](int part, Range columns, const T* low_rank) {
    revise(part, columns, low_rank);
    const Strided<T> panel = StridesOf(matrix.middleCols(columns.begin, columns.size()));
    auto coordinates = next_coordinates_.middleRows(columns.begin, columns.size());
    Gemm(panel.Transposed(), StridesOf(basis), coordinates);
    Gemm(StridesOf(coordinates).Transposed(), StridesOf(coordinates), grams[part], 1, 1);
    if (!is_complete) Gemm(panel, StridesOf(coordinates), images[part], 1, 1);
  });
  Block gram = Total(grams);
  if (is_complete && IsSquarish() && Expand(gram, threshold)) {
    gram_ = std::move(gram);
  } else {
    Decompose(std::move(gram), Total(images), threshold);
  }
  coordinates_.swap(next_coordinates_);
  threshold_ = threshold;
}

// Off the diagonal, f(Q'Q) is about Q'Q times the divided differences of f (Daleckii and Krein).
template <class T>
bool TrackedThreshold<T>::Expand(const Block& gram, double threshold) {
  constexpr int kMostInARow = 5;
  // Of the cosines between a column of Q and the others.
  constexpr double kMostDrift = 0.4;
  if (expansions_ >= kMostInARow) return false;
  const Array roots = gram.diagonal().array().sqrt();
  const Array raised = roots.max(threshold);
  const Array inverses = raised.inverse();
  MatrixOf<T> function(gram.rows(), gram.cols());
  Array cosines;
  for (Index j = 0; j < gram.cols(); ++j) {
    cosines = gram.col(j).array() * inverses * inverses[j];
    cosines[j] = 0;
    if (!(cosines.matrix().norm() <= kMostDrift)) return false;
    const double flat = roots[j] > threshold ? 1 : 0;
    for (Index i = 0; i < gram.rows(); ++i) {
      const double share =
          roots[i] == roots[j] ? flat : (raised[i] - raised[j]) / (roots[i] - roots[j]);
      function(i, j) =
          static_cast<T>(share > 0 ? threshold * share * cosines[i] / (roots[i] + roots[j]) : 0);
    }
    function(j, j) = static_cast<T>(1 - threshold * inverses[j]);
  }
  weights_ = Product(MatrixOf<T>(basis_.cast<T>()), function);
  values_.resize((roots > threshold).count());
  for (Index j = 0, k = 0; j < roots.size(); ++j) {
    if (roots[j] > threshold) values_[k++] = roots[j] - threshold;
  }
  is_cramped_ = false;
  ++expansions_;
  return true;
}

template <class T>
void TrackedThreshold<T>::Sharpen() {
  if (IsExpanded()) Decompose(gram_, Block(), threshold_);
}

template <class T>
void TrackedThreshold<T>::Decompose(Block gram, const Block& images, double threshold) {
  const Index rows = basis_.rows();
  const Index width = basis_.cols();
  const bool is_complete = width == rows;
  const bool is_delicate = std::is_same_v<T, double> && gram.trace() > 1e5 * threshold * threshold;
  const Svd roots = RootsOf(std::move(gram), is_delicate);
  const Index rank = (roots.s.array() > threshold).count();
  const Array kept = roots.s.head(rank);
  // Z P diag(s), or V W, which is Z P / s.
  Block basis = Product(is_complete ? basis_ : images, roots.v);
  const Array factors = is_complete ? Array(kept - threshold) : (kept - threshold) / kept.square();
  Block left = basis.leftCols(rank) * factors.matrix().asDiagonal();
  Block mixing = roots.v.leftCols(rank) * kept.inverse().matrix().asDiagonal();
  MatrixOf<T> weights = Product(left, mixing.transpose()).cast<T>();
  const bool is_cramped = !is_complete && rank + 1 >= std::min(width, last_width_);
  // New vectors need a step or two to show their values, so the basis narrows slowly.
  const Index least = is_complete ? 0 : WidthFor(is_cramped ? 2 * width : width * 7 / 8);
  ResizeBasis(basis, std::max(least, WidthAround(rank)), random_);
  if (!is_complete && basis.cols() <= width) Orthonormalize(basis);

  basis_ = std::move(basis);
  left_ = std::move(left);
  mixing_ = std::move(mixing);
  weights_ = std::move(weights);
  values_ = kept - threshold;
  last_width_ = width;
  is_left_orthogonal_ = is_complete;
  expansions_ = 0;
  is_cramped_ = is_cramped;
}

template <class T>
Svd TrackedThreshold<T>::svd() const {
  Block right = Product(Block(coordinates_.template cast<double>()), mixing_);
  if (!is_left_orthogonal_) return Shrunk(SvdOfProduct(left_, std::move(right)), 0);
  // Only rounding keeps the columns from being orthonormal.
  const Vector signs = Orthonormalize(right).diagonal().array().sign();
  return {left_ * signs.cwiseQuotient(values_).asDiagonal(), values_, std::move(right)};
}

template class TrackedThreshold<float>;
template class TrackedThreshold<double>;

}  // namespace nadir
