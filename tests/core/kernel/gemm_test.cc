#include "core/linalg/gemm.h"

#include <gtest/gtest.h>

#include <array>

namespace nadir {
namespace {

template <class T>
class GemmTest : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(GemmTest, Reals);

TYPED_TEST(GemmTest, AgreesWithEigenOnEveryShapeAndLayout) {
  using Matrix = MatrixOf<TypeParam>;
  const std::array<Index, 3> shapes[] = {
      {0, 3, 4},    {3, 0, 4},     {3, 4, 0},     {1, 1, 1},      {48, 16, 8},   {49, 7, 9},
      {5, 3, 1100}, {803, 259, 3}, {13, 9001, 7}, {101, 515, 67}, {9, 300, 2100}};
  for (const auto& [rows, depth, columns] : shapes) {
    const Matrix a = Matrix::Random(rows, depth);
    const Matrix b = Matrix::Random(depth, columns);
    const Matrix a_transposed = a.transpose();
    const Matrix b_transposed = b.transpose();
    const Matrix frame = Matrix::Random(rows + 2, columns + 2);
    const Matrix product = a.lazyProduct(b);
    Matrix expected = frame;
    expected.block(1, 1, rows, columns) = 0.5 * product - 2 * frame.block(1, 1, rows, columns);
    const double tolerance = 8.0 * static_cast<double>(depth + 1) *
                             static_cast<double>(std::numeric_limits<TypeParam>::epsilon());
    for (const auto left : {StridesOf(a), StridesOf(a_transposed.transpose())}) {
      for (const auto right : {StridesOf(b), StridesOf(b_transposed.transpose())}) {
        Matrix c = frame;
        Gemm(left, right, c.block(1, 1, rows, columns), 0.5, -2);
        EXPECT_LE((c - expected).cwiseAbs().maxCoeff(), tolerance) << rows << "x" << depth;
      }
    }
    Matrix unread = Matrix::Constant(rows, columns, std::numeric_limits<TypeParam>::quiet_NaN());
    Gemm(StridesOf(a), StridesOf(b), unread);
    EXPECT_TRUE(((unread - product).array().abs() <= tolerance).all()) << rows << "x" << depth;
  }
}

}  // namespace
}  // namespace nadir
