// Data with a known graph, and the graphical lasso's definitions written out plainly.
#pragma once

#include <cmath>
#include <random>

#include "core/api/solve.h"
#include "core/graphical/graph.h"

namespace nadir::graphical::samples {

using Rows = std::vector<std::vector<double>>;

// Each variable is `tie` times the one before plus noise, except that every `run`th starts afresh.
inline Rows Chains(int rows, int columns, double tie = 0.6, int run = 1 << 30) {
  std::mt19937_64 random(7);
  std::normal_distribution<double> normal;
  Rows x(rows, std::vector<double>(columns));
  for (auto& row : x) {
    for (int j = 0; j < columns; ++j)
      row[j] = j % run == 0 ? normal(random)
                            : tie * row[j - 1] + std::sqrt(1 - tie * tie) * normal(random);
  }
  return x;
}

// Its columns are c0, c1 and so on.
inline Dataset Table(const Rows& x) {
  Dataset table{.rows = std::ssize(x)};
  for (size_t j = 0; j < x[0].size(); ++j) {
    std::vector<double> column;
    for (const auto& row : x) column.push_back(row[j]);
    table.columns.push_back({"c" + std::to_string(j), Values(table.Own(std::move(column)))});
  }
  return table;
}

inline std::vector<double> Means(const Rows& x) {
  std::vector<double> means(x[0].size());
  for (const auto& row : x) {
    for (size_t j = 0; j < row.size(); ++j) means[j] += row[j] / static_cast<double>(x.size());
  }
  return means;
}

inline Rows Covariance(const Rows& x, const std::vector<double>& means) {
  Rows s(means.size(), std::vector<double>(means.size()));
  for (const auto& row : x) {
    for (size_t i = 0; i < s.size(); ++i) {
      for (size_t j = 0; j < s.size(); ++j)
        s[i][j] += (row[i] - means[i]) * (row[j] - means[j]) / static_cast<double>(x.size());
    }
  }
  return s;
}
inline Rows Covariance(const Rows& x) { return Covariance(x, Means(x)); }

inline Rows Dense(const Fit& fit) {
  const Graph graph = GraphOf(fit.annex);
  Rows x(graph.size(), std::vector<double>(graph.size()));
  for (int64_t j = 0; j < graph.size(); ++j) x[j][j] = graph.diagonal[j];
  for (const auto& [i, j, value] : graph.edges) x[i][j] = x[j][i] = value;
  return x;
}

// By Gauss and Jordan. Returns the log determinant, which is NaN unless `a` is positive definite.
inline double InvertInPlace(Rows& a) {
  double log_determinant = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    const double pivot = std::exchange(a[k][k], 1);
    log_determinant += std::log(pivot);
    for (double& entry : a[k]) entry /= pivot;
    for (size_t i = 0; i < a.size(); ++i) {
      if (i == k) continue;
      const double factor = std::exchange(a[i][k], 0);
      for (size_t j = 0; j < a.size(); ++j) a[i][j] -= factor * a[k][j];
    }
  }
  return log_determinant;
}

inline double Objective(const Rows& s, Rows x, double lambda) {
  double sum = 0;
  for (size_t i = 0; i < s.size(); ++i) {
    for (size_t j = 0; j < s.size(); ++j) sum += s[i][j] * x[i][j] + lambda * std::abs(x[i][j]);
  }
  return sum - InvertInPlace(x);
}

}  // namespace nadir::graphical::samples
