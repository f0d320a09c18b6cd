// Small matrices with a known structure, as plain numbers row by row.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/api/export.h"
#include "core/api/solve.h"
#include "core/api/verify.h"

namespace nadir::planted {

using Numbers = std::vector<double>;

inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

inline Numbers Gaussian(int64_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  Numbers numbers(count);
  for (double& number : numbers) number = normal(random);
  return numbers;
}

inline Numbers LowRank(int64_t rows, int64_t columns, int64_t rank) {
  const Numbers left = Gaussian(rows * rank, 1);
  const Numbers right = Gaussian(columns * rank, 2);
  Numbers matrix(rows * columns);
  for (int64_t k = 0; k < rows * columns; ++k) {
    for (int64_t r = 0; r < rank; ++r)
      matrix[k] += left[k / columns * rank + r] * right[k % columns * rank + r];
  }
  return matrix;
}

// Adds `change` to a random share of the entries.
inline Numbers Disturbed(Numbers matrix, double share, const Numbers& change, unsigned seed) {
  std::mt19937 random(seed);
  std::bernoulli_distribution picks(share);
  for (size_t k = 0; k < matrix.size(); ++k) matrix[k] += picks(random) ? change[k] : 0;
  return matrix;
}

inline Numbers WithHoles(const Numbers& matrix, double share) {
  return Disturbed(matrix, share, Numbers(matrix.size(), kUnknown), 3);
}

inline Numbers Times(double factor, Numbers numbers) {
  for (double& number : numbers) number *= factor;
  return numbers;
}

inline Dataset AsDataset(Numbers matrix, int64_t columns) {
  Dataset dataset{.rows = std::ssize(matrix) / columns};
  dataset.matrix = DenseMatrix{.columns = columns, .values = dataset.Own(std::move(matrix))};
  return dataset;
}

// Expects that the model verifies.
inline Model Solved(const Spec& spec, const Dataset& dataset, const SolveHooks& hooks = {}) {
  const absl::StatusOr<Model> model = Solve(spec, dataset, hooks);
  const absl::StatusOr<Verification> verification = Verify(model.value(), dataset);
  EXPECT_TRUE(verification.value().holds) << verification->discrepancy;
  return *model;
}

inline Numbers Exported(const Model& model, std::string_view name) {
  Numbers numbers;
  for (const ExportedArray& array : ExportArrays(model)) {
    if (array.name != name) continue;
    numbers.resize(CountEntries(array.shape));
    const int64_t width = array.shape.back();
    for (int64_t row = 0; row * width < std::ssize(numbers); ++row) {
      array.fill_row(row, std::span(numbers).subspan(row * width, width));
    }
  }
  return numbers;
}

inline double LargestDifference(const Numbers& a, const Numbers& b) {
  EXPECT_EQ(a.size(), b.size());
  double largest = 0;
  for (size_t k = 0; k < std::min(a.size(), b.size()); ++k) {
    if (!(std::abs(a[k] - b[k]) <= largest)) largest = std::abs(a[k] - b[k]);
  }
  return largest;
}

}  // namespace nadir::planted
