// The arrays of a linear model.
#include "core/linear/family.h"
#include "core/types/catalogue.h"

namespace nadir {

std::vector<ExportedArray> LinearFamily::Export(const Model& model) const {
  const std::span<const Fit> path = model.path;
  if (FindProblem(model.spec.problem)->family == Family::kRecovery) {
    return {ExportCoefficients(model, path, {})};
  }
  std::vector<int64_t> axes = {std::ssize(path)};
  const int64_t outputs = std::ssize(path.front().intercept);
  if (outputs > 1) axes.push_back(outputs);
  std::vector<double> intercepts;
  for (const Fit& fit : path) {
    intercepts.insert(intercepts.end(), fit.intercept.begin(), fit.intercept.end());
  }
  ExportedArray intercept = ExportTensor("intercept", Tensor::Of(std::move(intercepts), axes));
  if (outputs > 1) intercept.columns = model.encoding.labels;
  std::vector<ExportedArray> arrays = ExportPath(model);
  arrays.insert(arrays.begin() + 1, {ExportCoefficients(model, path, axes), intercept});
  return arrays;
}

}  // namespace nadir
