#include "core/spectral/tracked_threshold.h"

#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"
#include "core/spectral/subspace.h"

namespace nadir {
namespace {

// Whole tiles of a product. Past most of the rows, all of them are cheaper: Z P is then known.
Index WidthFor(Index wanted, Index rows) {
  const Index width = (wanted + 7) / 8 * 8;
  return 10 * width > 7 * rows ? rows : width;
}

Index WidthAround(Index rank, Index rows) {
  return WidthFor(rank + std::max<Index>(18, rank / 6), rows);
}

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
  ResizeBasis(basis_, WidthAround(std::max<Index>(start.rank(), 8), basis_.rows()), random_);
  Orthonormalize(basis_);
}

template <class T>
int TrackedThreshold<T>::Parts() const {
  return PartsFor(static_cast<double>(basis_.size()) * static_cast<double>(coordinates_.rows()) /
                  4);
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
  Conclude(Total(grams), Total(images), threshold);
}

template <class T>
void TrackedThreshold<T>::Conclude(Block gram, const Block& images, double threshold) {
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
  const bool is_cramped = !is_complete && rank + 1 >= width;
  // New vectors need a step or two to show their values, so the basis narrows slowly.
  const Index least = is_cramped ? 2 * width : std::min(width * 7 / 8, 2 * rows / 3 - 8);
  ResizeBasis(basis, std::max(WidthFor(least, rows), WidthAround(rank, rows)), random_);
  if (!is_complete && basis.cols() <= width) Orthonormalize(basis);

  basis_ = std::move(basis);
  left_ = std::move(left);
  mixing_ = std::move(mixing);
  weights_ = std::move(weights);
  coordinates_.swap(next_coordinates_);
  values_ = kept - threshold;
  is_cramped_ = is_cramped;
}

template <class T>
Svd TrackedThreshold<T>::svd() const {
  return Shrunk(SvdOfProduct(left_, Product(Block(coordinates_.template cast<double>()), mixing_)),
                0);
}

template class TrackedThreshold<float>;
template class TrackedThreshold<double>;

}  // namespace nadir
