#include "core/api/export.h"

#include <algorithm>

#include "core/types/catalogue.h"

namespace nadir {
namespace {

// Writes one output's coefficients in full.
void Spread(const Fit& fit, int64_t output, std::span<double> values) {
  std::fill(values.begin(), values.end(), 0.0);
  const int64_t first = output * std::ssize(values);
  const auto begin = fit.indices.begin();
  for (auto index = std::lower_bound(begin, fit.indices.end(), first);
       index != fit.indices.end() && *index - first < std::ssize(values); ++index) {
    values[*index - first] = fit.values[index - begin];
  }
}

ExportedArray WholeArray(std::string name, std::vector<int64_t> shape, std::vector<double> all) {
  return {.name = std::move(name),
          .shape = std::move(shape),
          .fill_row = [all = std::move(all)](int64_t row, std::span<double> values) {
            std::copy_n(all.begin() + row * std::ssize(values), values.size(), values.begin());
          }};
}

}  // namespace

std::vector<ExportedArray> ExportArrays(const Model& model) {
  const std::vector<Fit>& path = model.path;
  const int64_t length = std::ssize(path);
  const int64_t outputs = std::ssize(path.front().intercept);
  ExportedArray coef{.name = "coef",
                     .shape = {model.encoding.features},
                     .last_axis_is_features = true,
                     .fill_row = [&path, outputs](int64_t row, std::span<double> values) {
                       Spread(path[row / outputs], row % outputs, values);
                     }};
  if (FindProblem(model.spec.problem)->family == Family::kRecovery) return {coef};

  std::vector<int64_t> shape = {length};
  if (outputs > 1) shape.push_back(outputs);
  coef.shape.insert(coef.shape.begin(), shape.begin(), shape.end());
  std::vector<double> intercepts;
  for (const Fit& fit : path) {
    intercepts.insert(intercepts.end(), fit.intercept.begin(), fit.intercept.end());
  }
  const auto along_path = [&](const char* name, double Fit::*field) {
    std::vector<double> values;
    values.reserve(length);
    for (const Fit& fit : path) values.push_back(fit.*field);
    return WholeArray(name, {length}, std::move(values));
  };
  std::vector<ExportedArray> arrays = {
      along_path("lambda", &Fit::lambda), coef, WholeArray("intercept", shape, intercepts),
      along_path("objective", &Fit::objective), along_path("gap", &Fit::gap)};
  if (const auto& curve = model.cross_validation) {
    arrays.push_back(WholeArray("cv_mean", {length}, curve->mean));
    arrays.push_back(WholeArray("cv_standard_error", {length}, curve->standard_error));
  }
  return arrays;
}

}  // namespace nadir
