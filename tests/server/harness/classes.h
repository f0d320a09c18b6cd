// Seeded data for jobs that take a while, in tests and benchmarks.
#pragma once

#include <random>
#include <vector>

#include "core/types/dataset.h"

namespace nadir {

// Correlated columns, and a response of 0 or 1.
inline Dataset Classes(int rows, int columns) {
  std::mt19937 random(1);
  std::normal_distribution normal;
  std::vector<double> x;
  std::vector<double> y;
  for (int row = 0; row < rows; ++row) {
    const double common = normal(random);
    for (int column = 0; column < columns; ++column) x.push_back(common + normal(random));
    y.push_back(x.end()[-1] - x.end()[-2] + 2 * normal(random) > 0 ? 1 : 0);
  }
  Dataset dataset{.rows = rows, .response = "y"};
  dataset.matrix = DenseMatrix{.columns = columns, .values = dataset.Own(std::move(x))};
  dataset.columns = {{"y", Values(dataset.Own(std::move(y)))}};
  return dataset;
}

}  // namespace nadir
