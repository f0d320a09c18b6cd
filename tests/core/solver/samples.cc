#include "tests/core/solver/samples.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/api/verify.h"
#include "core/types/catalogue.h"

namespace nadir::samples {
namespace {

double Respond(const std::string& problem, double signal, double noise, std::mt19937& random) {
  const double noisy = signal + noise * std::normal_distribution<>()(random);
  if (problem == "logistic") return noisy > 0 ? 1 : 0;
  if (problem == "multinomial") return noisy < -0.5 ? 0 : (noisy < 0.5 ? 1 : 2);
  if (problem == "poisson") return std::poisson_distribution<>(std::exp(signal / 2))(random);
  return 3 + noisy;
}

template <class T>
DenseMatrix DenseOf(const Sample& sample, bool column_major, Dataset& dataset) {
  std::vector<T> values(sample.rows() * sample.columns());
  for (int64_t i = 0; i < sample.rows(); ++i) {
    for (int64_t j = 0; j < sample.columns(); ++j) {
      values[column_major ? j * sample.rows() + i : i * sample.columns() + j] =
          static_cast<T>(sample.x[i][j]);
    }
  }
  return {sample.columns(), column_major, dataset.Own(std::move(values))};
}

SparseMatrix SparseOf(const Sample& sample, Dataset& dataset) {
  std::vector<int64_t> starts = {0};
  std::vector<int32_t> indices;
  Numbers values;
  for (const Numbers& row : sample.x) {
    for (int32_t j = 0; j < sample.columns(); ++j) {
      if (row[j] == 0) continue;
      indices.push_back(j);
      values.push_back(row[j]);
    }
    starts.push_back(std::ssize(values));
  }
  return {sample.columns(), dataset.Own(starts), dataset.Own(indices), dataset.Own(values)};
}

GenotypeMatrix GenotypesOf(const Sample& sample, Dataset& dataset) {
  const int64_t bytes = (sample.rows() + 3) / 4;
  std::vector<uint8_t> calls(bytes * sample.columns());
  std::vector<std::string> markers;
  for (int64_t j = 0; j < sample.columns(); ++j) {
    markers.push_back("rs" + std::to_string(j));
    for (int64_t i = 0; i < sample.rows(); ++i) {
      const double count = sample.x[i][j];
      const int code = std::isnan(count) ? 1 : (count == 2 ? 0 : 3 - static_cast<int>(count));
      calls[j * bytes + i / 4] |= code << (i % 4 * 2);
    }
  }
  return {sample.columns(), dataset.Own(calls), dataset.Own(markers),
          dataset.Own(std::vector<std::string>(markers.size(), "A/G"))};
}

}  // namespace

Sample Draw(const std::string& problem, const Recipe& recipe) {
  std::mt19937 random(recipe.seed);
  std::normal_distribution<> normal;
  std::bernoulli_distribution is_present(recipe.density);
  Sample sample{.weights = Numbers(recipe.rows, 1)};
  for (int i = 0; i < recipe.rows; ++i) {
    Numbers& row = sample.x.emplace_back();
    double latent = normal(random);
    double signal = 0;
    for (int j = 0; j < recipe.columns; ++j) {
      latent = recipe.correlation * latent +
               std::sqrt(1 - recipe.correlation * recipe.correlation) * normal(random);
      const bool present = is_present(random);
      const double value =
          recipe.genotypes ? (latent > 0) + (latent > 1) : (1 + j % 3) * latent + j % 2;
      row.push_back(present ? static_cast<float>(value) : 0);
      if (present && j < 4) signal += (j == 1 ? -0.7 : 0.5) * latent;
    }
    sample.y.push_back(Respond(problem, signal, recipe.noise, random));
  }
  return sample;
}

Dataset AsDataset(const Sample& sample, Layout layout) {
  Dataset dataset{.rows = sample.rows()};
  for (int64_t j = 0; layout == Layout::kTable && j < sample.columns(); ++j) {
    Numbers cells;
    for (const Numbers& row : sample.x) cells.push_back(row[j]);
    dataset.columns.push_back({std::string("V").append(std::to_string(j + 1)), dataset.Own(cells)});
  }
  if (layout == Layout::kRows || layout == Layout::kColumns) {
    dataset.matrix = DenseOf<double>(sample, layout == Layout::kColumns, dataset);
  }
  if (layout == Layout::kFloatRows) dataset.matrix = DenseOf<float>(sample, false, dataset);
  if (layout == Layout::kSparse) dataset.matrix = SparseOf(sample, dataset);
  if (layout == Layout::kGenotypes) dataset.matrix = GenotypesOf(sample, dataset);
  dataset.columns.push_back({"y", dataset.Own(sample.y)});
  dataset.columns.push_back({"w", dataset.Own(sample.weights)});
  return dataset;
}

Spec SpecFor(std::string problem, LinearOptions linear) {
  Spec spec{.problem = std::move(problem), .data = {.target = "y"}, .linear = std::move(linear)};
  if (FindProblem(spec.problem)->family == Family::kLinearModel) {
    spec.data.weights = "w";
    spec.solver.tol = 1e-9;
  } else {
    spec.data.ignore = {"w"};
  }
  return spec;
}

Model Solved(const Spec& spec, const Dataset& dataset, const SolveHooks& hooks) {
  absl::StatusOr<Model> model = Solve(spec, dataset, hooks);
  if (!model.ok()) throw std::runtime_error(model.status().ToString());
  const absl::StatusOr<Verification> check = Verify(*model, dataset);
  EXPECT_TRUE(check.ok() && check->holds)
      << (check.ok() ? check->discrepancy : check.status().ToString());
  return *std::move(model);
}

Numbers Coefficients(const Model& model, const Fit* fit) {
  if (fit == nullptr) fit = &model.MainFit();
  Numbers all(model.encoding.features * fit->intercept.size());
  for (size_t s = 0; s < fit->indices.size(); ++s) all[fit->indices[s]] = fit->values[s];
  return all;
}

testing::AssertionResult Near(const Numbers& got, const Numbers& wanted, double tolerance) {
  if (got.size() != wanted.size()) {
    return testing::AssertionFailure() << got.size() << " numbers, not " << wanted.size();
  }
  for (size_t k = 0; k < got.size(); ++k) {
    if (!(std::abs(got[k] - wanted[k]) <= tolerance * std::max(1.0, std::abs(wanted[k])))) {
      return testing::AssertionFailure()
             << "entry " << k << " is " << got[k] << ", not " << wanted[k];
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult HasNote(const Model& model, const std::string& part) {
  for (const std::string& note : model.summary.notes) {
    if (note.find(part) != std::string::npos) return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "no note mentions '" << part << "': " << testing::PrintToString(model.summary.notes);
}

}  // namespace nadir::samples
