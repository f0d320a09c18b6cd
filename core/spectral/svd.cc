#include "core/spectral/svd.h"

#include "core/linalg/gram.h"

namespace nadir {
namespace {

// Eigenvalues of the Gram matrix are right to epsilon times the largest. For singular values above
// this share of the matrix's norm, that keeps u orthonormal to about 1e-8.
constexpr double kLeastShareForGram = 1e-4;

Index CountAbove(const Vector& values, double floor) { return (values.array() > floor).count(); }

}  // namespace

Svd EmptySvd(Index rows, Index columns) { return {Block(rows, 0), Vector(), Block(columns, 0)}; }

Svd Transposed(Svd svd) {
  svd.u.swap(svd.v);
  return svd;
}

Block Expand(const Svd& svd) {
  return Product(Block(svd.u * svd.s.asDiagonal()), svd.v.transpose());
}

Svd Truncated(Svd svd, Index rank) {
  if (rank >= svd.rank()) return svd;
  return {svd.u.leftCols(rank), svd.s.head(rank), svd.v.leftCols(rank)};
}

Svd Shrunk(Svd svd, double threshold) {
  const Index rank = CountAbove(svd.s, threshold);
  svd.s.array() -= threshold;
  return Truncated(std::move(svd), rank);
}

Svd SvdOfTall(Block tall) {
  Svd svd = ThinSvd(Orthonormalize(tall));
  svd.u = Product(tall, svd.u);
  return svd;
}

Svd SvdOfProduct(Block a, Block b) {
  const Block left = Orthonormalize(a);
  const Block right = Orthonormalize(b);
  const Svd small = ThinSvd(Product(left, right.transpose()));
  return {Product(a, small.u), small.s, Product(b, small.v)};
}

Block SmallerGram(const ConstBlockRef& a) {
  const Strided<double> tall = a.rows() >= a.cols() ? StridesOf(a) : StridesOf(a).Transposed();
  Block gram(tall.columns, tall.columns);
  const auto read = [&](Range rows, Range columns, double* tile) {
    const double* corner = tall.Rows(rows.begin, 0).data + columns.begin * tall.column_step;
    for (Index c = 0; c < columns.size(); ++c) {
      for (Index r = 0; r < rows.size(); ++r) {
        tile[r * kTileWidth + c] = corner[r * tall.row_step + c * tall.column_step];
      }
    }
  };
  ComputeGram(tall.rows, read, Precision::kDouble, gram);
  return gram;
}

Svd ThresholdSingularValues(const ConstBlockRef& matrix, double threshold) {
  const double norm = matrix.norm();
  const bool has_safe_squares = norm > 1e-100 && norm < 1e100;
  if (!has_safe_squares || threshold < kLeastShareForGram * norm) {
    return Shrunk(ThinSvd(matrix), threshold);
  }
  const bool is_tall = matrix.rows() >= matrix.cols();
  const Eigenpairs<double> pairs = SymmetricEigen(SmallerGram(matrix));
  const Index rank = CountAbove(pairs.values, threshold * threshold);
  Svd svd{.s = pairs.values.head(rank).cwiseSqrt(), .v = pairs.vectors.leftCols(rank)};
  const Block scaled = svd.v * svd.s.cwiseInverse().asDiagonal();
  svd.u = is_tall ? Product(matrix, scaled) : Product(matrix.transpose(), scaled);
  return Shrunk(is_tall ? std::move(svd) : Transposed(std::move(svd)), threshold);
}

}  // namespace nadir
