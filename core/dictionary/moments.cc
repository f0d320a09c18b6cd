#include "core/dictionary/moments.h"

#include "core/linalg/parallel.h"

namespace nadir::dictionary {
namespace {

// One matrix product gives the pulls on this many atoms.
constexpr Index kBlock = 32;

}  // namespace

template <class Real>
CodeMoments<Real>::CodeMoments(Index features, Index atoms)
    : codes(MatrixOf<Real>::Zero(atoms, atoms)),
      rows(MatrixOf<Real>::Zero(features, atoms)),
      pulls_(features, std::min(atoms, kBlock)) {}

template <class Real>
void CodeMoments<Real>::Scale(Real factor) {
  ForEachRange(codes.cols(), static_cast<double>(codes.size() + rows.size()), [&](Range atoms) {
    codes.middleCols(atoms.begin, atoms.size()) *= factor;
    rows.middleCols(atoms.begin, atoms.size()) *= factor;
  });
}

template <class Real>
void CodeMoments<Real>::Anchor(Index k, const Eigen::Ref<const Eigen::VectorX<Real>>& atom,
                               Real firmness) {
  codes.row(k).setZero();
  codes.col(k).setZero();
  codes(k, k) = firmness;
  rows.col(k) = firmness * atom;
}

template <class Real>
void CodeMoments<Real>::FindPulls(const MatrixOf<Real>& atoms, Index first, Index count) {
  pulls_.leftCols(count) = rows.middleCols(first, count);
  Gemm(StridesOf(atoms), StridesOf(codes.middleCols(first, count)), pulls_.leftCols(count), -1, 1);
}

template <class Real>
void CodeMoments<Real>::Improve(MatrixOf<Real>& atoms) {
  for (Index first = 0; first < atoms.cols(); first += kBlock) {
    const Index count = std::min(kBlock, atoms.cols() - first);
    FindPulls(atoms, first, count);
    for (Index b = 0; b < count; ++b) {
      const Index k = first + b;
      auto next = pulls_.col(b);
      next.noalias() -= pulls_.leftCols(b) * codes.col(k).segment(first, b);
      next += codes(k, k) * atoms.col(k);
      if (!(codes(k, k) > 0 && Normalize<Real>(next))) next = atoms.col(k);
      next.swap(atoms.col(k));
      next = atoms.col(k) - next;
    }
  }
}

template <class Real>
double CodeMoments<Real>::Residual(const MatrixOf<Real>& atoms) {
  constexpr double kOnSphere = 1 - 1e-6;
  double free = 0;
  double whole = 0;
  for (Index k = 0; k < atoms.cols(); ++k) {
    if (k % kBlock == 0) FindPulls(atoms, k, std::min(kBlock, atoms.cols() - k));
    const auto pull = pulls_.col(k % kBlock);
    const Real square = atoms.col(k).squaredNorm();
    const Real held = square < kOnSphere ? 0 : std::max<Real>(pull.dot(atoms.col(k)), 0) / square;
    free += (pull - held * atoms.col(k)).squaredNorm();
    whole += pull.squaredNorm();
  }
  return whole == 0 ? 0 : std::sqrt(free / whole);
}

template class CodeMoments<float>;
template class CodeMoments<double>;

}  // namespace nadir::dictionary
