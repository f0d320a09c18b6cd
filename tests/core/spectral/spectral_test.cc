#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "core/linalg/interrupt.h"
#include "core/spectral/norm_bound.h"
#include "core/spectral/subspace.h"

namespace nadir {
namespace {

Block Orthonormal(Index rows, Index columns) {
  Block block = Block::Random(rows, columns);
  Orthonormalize(block);
  return block;
}

// Singular values 10, 10 ratio, 10 ratio^2, ...
Svd Planted(Index rows, Index columns, double ratio) {
  const Index rank = std::min(rows, columns);
  Vector values(rank);
  for (Index k = 0; k < rank; ++k) values[k] = 10 * std::pow(ratio, k);
  return {Orthonormal(rows, rank), values, Orthonormal(columns, rank)};
}

double Distance(const Block& a, const Block& b) { return (a - b).norm(); }

TEST(Lapack, OrthonormalizesDependentAndBadlyScaledColumns) {
  for (const double ratio : {0.9, 0.4, 0.01, 0.0}) {
    const Block columns = Expand(Planted(90, 20, ratio));
    Block q = columns;
    const Block r = Orthonormalize(q);
    EXPECT_LT(Distance(Product(q.transpose(), q), Block::Identity(20, 20)), 1e-13) << ratio;
    EXPECT_LT(Distance(Product(q, r), columns), 1e-12) << ratio;
  }
}

TEST(Lapack, FactorsAndInvertsOnlyADefiniteMatrix) {
  const Block matrix = SmallerGram(Block::Random(500, 410));
  Block inverse = matrix;
  ASSERT_TRUE(FactorIfDefinite(inverse));
  InvertFromFactor(inverse);
  EXPECT_LT(Distance(Product(inverse, matrix), Block::Identity(410, 410)), 1e-10);
  Block indefinite = matrix;
  indefinite(400, 400) = 0;
  EXPECT_FALSE(FactorIfDefinite(indefinite));
}

TEST(Lapack, GivesTheSameBitsFromSeveralThreadsAtOnce) {
  const Block matrix = SmallerGram(Block::Random(70, 60));
  const Block expected = SymmetricEigen(matrix).vectors;
  std::atomic<int> differing = 0;
  const auto repeat = [&] {
    for (int k = 0; k < 100; ++k) differing += SymmetricEigen(matrix).vectors != expected ? 1 : 0;
  };
  std::thread other(repeat);
  repeat();
  other.join();
  EXPECT_EQ(differing, 0);
}

TEST(Lapack, IsInterruptedFromWithinAndWorksAfterwards) {
  const Svd planted = Planted(80, 80, 0.9);
  const Block matrix = Expand(planted);
  int calls = 0;
  const InterruptScope::Condition should_stop = [&] { return ++calls == 3; };
  const InterruptScope scope(&should_stop);
  EXPECT_THROW(ThinSvd(matrix), Interrupted);
  EXPECT_LT(Distance(ThinSvd(matrix).s, planted.s), 1e-12);
}

TEST(Threshold, ShrinksThePlantedValues) {
  for (const auto& [rows, columns] : {std::pair{150, 100}, {100, 150}, {1, 7}}) {
    const Svd planted = Planted(rows, columns, 0.7);
    const Block matrix = Expand(planted);
    Thresholder thresholder;
    for (const double threshold : {20.0, 1.0, 1e-2, 1e-7, 3.0}) {
      const Block expected = Expand(Shrunk(planted, threshold));
      EXPECT_LT(Distance(Expand(ThresholdSingularValues(matrix, threshold)), expected), 1e-9);
      EXPECT_LT(Distance(Expand(thresholder(matrix, threshold, 1e-8)), expected), 1e-7);
      const Svd partial =
          LeadingSubspace().Threshold(OperatorOf(matrix), threshold, {.tolerance = 1e-8});
      EXPECT_LT(Distance(Expand(partial), expected), 1e-7) << threshold;
    }
  }
}

TEST(NormBound, IsAboveTheNormAndClose) {
  for (const double ratio : {1.0, 0.99999, 0.99, 0.0}) {
    for (const double scale : {1.0, 1e-200, 1e200}) {
      const double bound = SpectralNormBound(scale * Expand(Planted(60, 90, ratio)), 1e-6);
      EXPECT_GE(bound / scale, 10);
      EXPECT_LE(bound / scale, 10 * (1 + 2e-5));
    }
  }
  const double from_afar =
      LargestEigenvalueBound(SmallerGram(Expand(Planted(60, 40, 0.99))), 1e-6, 50);
  EXPECT_GE(from_afar, 100);
  EXPECT_LE(from_afar, 100 * (1 + 5e-6));
  EXPECT_EQ(SpectralNormBound(Block::Zero(3, 4), 1e-6), 0);
}

}  // namespace
}  // namespace nadir
