// Seeded random problems, in every form that a dataset can take.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/api/solve.h"

namespace nadir::samples {

using Numbers = std::vector<double>;

struct Sample {
  std::vector<Numbers> x;  // Rows.
  Numbers y;               // Classes are 0, 1, ...
  Numbers weights;

  int64_t rows() const { return std::ssize(x); }
  int64_t columns() const { return std::ssize(x[0]); }
};

struct Recipe {
  int rows = 60;
  int columns = 6;
  double density = 1;
  double correlation = 0.5;  // Of neighbouring columns.
  double noise = 1;
  bool genotypes = false;  // Entries 0, 1 and 2.
  unsigned seed = 1;
};

// Columns of different means and scales, with values that a float holds exactly; a response that
// suits the problem and depends on the first few; weights of 1.
Sample Draw(const std::string& problem, const Recipe& recipe = {});

enum class Layout { kTable, kRows, kColumns, kFloatRows, kSparse, kGenotypes };

// With the columns y and w beside the features, which a table calls V1, V2, ...
Dataset AsDataset(const Sample& sample, Layout layout = Layout::kRows);

// With the target y, and for a linear model the weights w and a tolerance of 1e-9.
Spec SpecFor(std::string problem, LinearOptions linear = {});

// Fails the test on an error, and on a model that Verify does not confirm.
Model Solved(const Spec& spec, const Dataset& dataset, const SolveHooks& hooks = {});
inline Model Solved(const Spec& spec, const Sample& sample, Layout layout = Layout::kRows) {
  return Solved(spec, AsDataset(sample, layout));
}

// Of the main fit or of `fit`, written out in full, output after output.
Numbers Coefficients(const Model& model, const Fit* fit = nullptr);

testing::AssertionResult Near(const Numbers& got, const Numbers& wanted, double tolerance);
testing::AssertionResult HasNote(const Model& model, const std::string& part);

}  // namespace nadir::samples
