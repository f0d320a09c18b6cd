#include "core/api/export.h"

#include <algorithm>

#include "core/api/family.h"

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

}  // namespace

std::vector<ExportedArray> ExportArrays(const Model& model) {
  return SolverFor(model.spec).Export(model);
}

ExportedArray ExportTensor(std::string name, const Tensor& tensor) {
  return {.name = std::move(name),
          .shape = tensor.shape,
          .fill_row = [tensor](int64_t row, std::span<double> values) {
            std::visit(
                [&](auto all) {
                  std::copy_n(all.begin() + row * std::ssize(values), values.size(),
                              values.begin());
                },
                tensor.values);
          }};
}

ExportedArray ExportCoefficients(const Model& model, std::span<const Fit> fits,
                                 std::vector<int64_t> axes) {
  axes.push_back(model.encoding.features);
  const int64_t outputs = std::ssize(fits.front().intercept);
  return {.name = "coef",
          .shape = std::move(axes),
          .last_axis_is_features = true,
          .fill_row = [fits, outputs](int64_t row, std::span<double> values) {
            Spread(fits[row / outputs], row % outputs, values);
          }};
}

std::vector<ExportedArray> ExportPath(const Model& model) {
  const auto along_path = [&](const char* name, double Fit::*field) {
    std::vector<double> values;
    values.reserve(model.path.size());
    for (const Fit& fit : model.path) values.push_back(fit.*field);
    return ExportTensor(name, Tensor::Of(std::move(values)));
  };
  std::vector<ExportedArray> arrays = {along_path("lambda", &Fit::lambda),
                                       along_path("objective", &Fit::objective),
                                       along_path("gap", &Fit::gap)};
  if (const auto& curve = model.cross_validation) {
    arrays.push_back(ExportTensor("cv_mean", Tensor::Of(curve->mean)));
    arrays.push_back(ExportTensor("cv_standard_error", Tensor::Of(curve->standard_error)));
  }
  return arrays;
}

}  // namespace nadir
