#include "core/linalg/lapack.h"

#include <mutex>

#include "core/linalg/interrupt.h"
#include "core/linalg/parallel.h"

namespace {

// An argument that Fortran takes by reference. The lengths of the strings come last.
using Int = const int&;
using Real = const double&;
using Letter = const char*;

std::mutex& BufferMutex() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" {

void dsyevd_(Letter job, Letter half, Int n, double* a, Int lda, double* w, double* work, Int lwork,
             int* iwork, Int liwork, int& info, size_t, size_t);
void dgesdd_(Letter job, Int m, Int n, double* a, Int lda, double* s, double* u, Int ldu,
             double* vt, Int ldvt, double* work, Int lwork, int* iwork, int& info, size_t);
void dgeqrf_(Int m, Int n, double* a, Int lda, double* tau, double* work, Int lwork, int& info);
void dorgqr_(Int m, Int n, Int k, double* a, Int lda, const double* tau, double* work, Int lwork,
             int& info);
void dpotrf_(Letter half, Int n, double* a, Int lda, int& info, size_t);
void dpotri_(Letter half, Int n, double* a, Int lda, int& info, size_t);
void dsyrk_(Letter half, Letter transposes, Int n, Int k, Real alpha, const double* a, Int lda,
            Real beta, double* c, Int ldc, size_t, size_t);
void dtrsm_(Letter side, Letter half, Letter transposes, Letter diagonal, Int m, Int n, Real alpha,
            const double* a, Int lda, double* b, Int ldb, size_t, size_t, size_t, size_t);

// The serial OpenBLAS hands out its work buffers without a lock, so two threads could get the same
// one. The linker sends its calls here (cmake/Lapack.cmake). Every large product asks for a buffer
// first, which also makes this the place to interrupt a decomposition.
void* __real_blas_memory_alloc(int position);
void __real_blas_memory_free(void* buffer);

void* __wrap_blas_memory_alloc(int position) {
  nadir::CheckInterrupt();
  const std::scoped_lock lock(BufferMutex());
  return __real_blas_memory_alloc(position);
}

void __wrap_blas_memory_free(void* buffer) {
  const std::scoped_lock lock(BufferMutex());
  __real_blas_memory_free(buffer);
}
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

namespace nadir {
namespace {

int Narrow(Index count) { return static_cast<int>(count); }

// Asks routine(work, size) how much work space it wants, and then runs it.
template <class Routine>
void WithWorkSpace(const Routine& routine) {
  double wanted = 0;
  routine(&wanted, -1);
  Vector work(static_cast<Index>(wanted) + 1);
  routine(work.data(), Narrow(work.size()));
}

// rows <- rows L'^-1, or rows L^-1 if `transposes` is "N".
void DivideByFactor(const ConstBlockRef& factor, BlockRef rows, Letter transposes = "T") {
  const double work = static_cast<double>(rows.size()) * static_cast<double>(rows.cols()) / 8;
  ForEachRange(rows.rows(), work, [&](Range range) {
    dtrsm_("R", "L", transposes, "N", Narrow(range.size()), Narrow(rows.cols()), 1, factor.data(),
           Narrow(factor.outerStride()), &rows(range.begin, 0), Narrow(rows.outerStride()), 1, 1, 1,
           1);
  });
}

Block ReflectToOrthonormal(BlockRef columns) {
  const int height = Narrow(columns.rows());
  const int width = Narrow(columns.cols());
  const int stride = Narrow(columns.outerStride());
  Vector scales(width);
  int info = 0;
  WithWorkSpace([&](double* work, int space) {
    dgeqrf_(height, width, columns.data(), stride, scales.data(), work, space, info);
  });
  Block triangle = columns.topRows(width).triangularView<Eigen::Upper>();
  WithWorkSpace([&](double* work, int space) {
    dorgqr_(height, width, width, columns.data(), stride, scales.data(), work, space, info);
  });
  return triangle;
}

}  // namespace

Eigenpairs<double> SymmetricEigen(Block symmetric) {
  const int size = Narrow(symmetric.rows());
  Eigenpairs<double> pairs{Vector(size), std::move(symmetric)};
  if (size == 0) return pairs;
  std::vector<int> integers(5 * size + 3);
  int info = 0;
  WithWorkSpace([&](double* work, int space) {
    dsyevd_("V", "L", size, pairs.vectors.data(), size, pairs.values.data(), work, space,
            integers.data(), Narrow(std::ssize(integers)), info, 1, 1);
  });
  if (info != 0) pairs.values.setConstant(std::numeric_limits<double>::quiet_NaN());
  pairs.values.reverseInPlace();
  for (int j = 0; j < size / 2; ++j) pairs.vectors.col(j).swap(pairs.vectors.col(size - 1 - j));
  return pairs;
}

Svd ThinSvd(Block matrix) {
  const int rows = Narrow(matrix.rows());
  const int columns = Narrow(matrix.cols());
  const int rank = std::min(rows, columns);
  Svd svd{Block(rows, rank), Vector(rank), Block(rank, columns)};
  std::vector<int> integers(size_t{8} * rank);
  int info = 0;
  if (rank > 0) {
    WithWorkSpace([&](double* work, int space) {
      dgesdd_("S", rows, columns, matrix.data(), rows, svd.s.data(), svd.u.data(), rows,
              svd.v.data(), rank, work, space, integers.data(), info, 1);
    });
  }
  if (info != 0) svd.s.setConstant(std::numeric_limits<double>::quiet_NaN());
  svd.v = Block(svd.v.transpose());
  return svd;
}

// Dividing by the Cholesky factor of the columns' inner products leaves an error of epsilon times
// their squared condition number, so it is repeated until they were nearly orthogonal already.
Block Orthonormalize(BlockRef columns) {
  constexpr int kMostRounds = 3;
  Block triangle = Block::Identity(columns.cols(), columns.cols());
  if (columns.cols() == 0) return triangle;
  for (int round = 0; round < kMostRounds; ++round) {
    Block factor = Product(columns.transpose(), columns);
    const Vector inverse_lengths = factor.diagonal().array().rsqrt();
    const bool is_last = (inverse_lengths.asDiagonal() * factor * inverse_lengths.asDiagonal() -
                          Block::Identity(factor.rows(), factor.cols()))
                             .norm() < 0.5;
    if (!FactorIfDefinite(factor)) break;
    factor.triangularView<Eigen::StrictlyUpper>().setZero();
    DivideByFactor(factor, columns);
    triangle = Product(factor.transpose(), triangle);
    if (is_last) return triangle;
  }
  return Product(ReflectToOrthonormal(columns), triangle);
}

// Left-looking: a panel of columns first takes the updates of all earlier ones.
bool FactorIfDefinite(BlockRef symmetric) {
  constexpr Index kPanel = 192;
  const int stride = Narrow(symmetric.outerStride());
  for (Index first = 0; first < symmetric.rows(); first += kPanel) {
    const Index width = std::min(kPanel, symmetric.rows() - first);
    const Index height = symmetric.rows() - first - width;
    const auto beside = symmetric.block(first, 0, width, first);
    auto square = symmetric.block(first, first, width, width);
    dsyrk_("L", "N", Narrow(width), Narrow(first), -1, beside.data(), stride, 1, square.data(),
           stride, 1, 1);
    int info = 0;
    dpotrf_("L", Narrow(width), square.data(), stride, info, 1);
    if (info != 0 || !square.diagonal().allFinite()) return false;
    if (height == 0) break;
    auto below = symmetric.block(first + width, first, height, width);
    Gemm(StridesOf(symmetric.bottomLeftCorner(height, first)), StridesOf(beside).Transposed(),
         below, -1, 1);
    DivideByFactor(square, below);
  }
  return true;
}

// From the last panel up (Takahashi's equations). With W the inverse so far and M = L21 L11^-1, the
// panel's columns of the inverse are -W M below the square, and (L11 L11')^-1 + M'W M in it.
void InvertFromFactor(BlockRef factor) {
  const Index panel = factor.rows() < 600 ? 48 : (factor.rows() < 2000 ? 96 : 192);
  for (Index end = factor.rows(); end > 0; end -= panel) {
    const Index width = std::min(panel, end);
    const Index height = factor.rows() - end;
    auto square = factor.block(end - width, end - width, width, width);
    auto below = factor.block(end, end - width, height, width);
    Block ratios = below;
    DivideByFactor(square, ratios, "N");
    int info = 0;
    dpotri_("L", Narrow(width), square.data(), Narrow(factor.outerStride()), info, 1);
    if (height > 0) {
      Gemm(StridesOf(factor.bottomRightCorner(height, height)), StridesOf(ratios), below, -1);
      square.triangularView<Eigen::Lower>() -= Product(ratios.transpose(), below);
      factor.block(end - width, end, width, height) = below.transpose();
    }
    square.triangularView<Eigen::StrictlyUpper>() = square.transpose();
  }
}

}  // namespace nadir
