// An SVM's arrays.
#include <algorithm>

#include "core/svm/family.h"
#include "core/svm/support.h"

namespace nadir {
namespace svm {
namespace {

ExportedArray DualCoefficients(const Model& model, std::vector<int64_t> axes) {
  const std::span<const double> support = model.annex.Find("support")->As<double>();
  axes.push_back(std::ssize(support));
  return {.name = "dual_coef",
          .shape = std::move(axes),
          .fill_row = [fits = UsableFits(model), duels = Duels(model).size(), support](
                          int64_t row, std::span<double> values) {
            std::ranges::fill(values, 0.0);
            const DualTerms terms = TermsOf(fits[row / duels], row % duels);
            for (size_t s = 0; s < terms.rows.size(); ++s) {
              const auto found = std::ranges::lower_bound(support, terms.rows[s]);
              if (found != support.end()) values[found - support.begin()] = terms.coefficients[s];
            }
          }};
}

// "C" and "gamma" in the place of "lambda".
std::vector<ExportedArray> PathArrays(const Model& model) {
  std::vector<ExportedArray> arrays = ExportPath(model);
  arrays.erase(arrays.begin());
  std::vector<double> costs;
  std::vector<double> gammas;
  for (const Fit& fit : model.path) {
    costs.push_back(Setting::Of(fit).c);
    gammas.push_back(Setting::Of(fit).gamma);
  }
  if (!model.spec.svm.hard_margin) arrays.push_back(ExportTensor("C", Tensor::Of(costs)));
  if (HasKernel(model.spec)) arrays.push_back(ExportTensor("gamma", Tensor::Of(gammas)));
  return arrays;
}

}  // namespace
}  // namespace svm

std::vector<ExportedArray> SvmFamily::Export(const Model& model) const {
  const std::span<const Fit> fits = svm::UsableFits(model);
  const Duels duels(model);
  std::vector<int64_t> axes;
  if (fits.size() > 1) axes.push_back(std::ssize(fits));
  if (duels.size() > 1) axes.push_back(duels.size());
  std::vector<ExportedArray> arrays;
  if (svm::HasKernel(model.spec)) {
    for (const char* name : {"support", "support_vectors", "support_starts", "support_columns",
                             "support_values", "centers", "scales"}) {
      if (const Tensor* array = model.annex.Find(name))
        arrays.push_back(ExportTensor(name, *array));
    }
    arrays.insert(arrays.begin() + 1, svm::DualCoefficients(model, axes));
  } else {
    arrays.push_back(ExportCoefficients(model, fits, axes));
  }
  std::vector<double> intercepts;
  for (const Fit& fit : fits)
    intercepts.insert(intercepts.end(), fit.intercept.begin(), fit.intercept.end());
  arrays.push_back(ExportTensor("intercept", Tensor::Of(std::move(intercepts), axes)));
  if (duels.is_pairwise()) {
    std::vector<double> pairs;
    for (int64_t d = 0; d < duels.size(); ++d) {
      pairs.push_back(duels[d].negative);
      pairs.push_back(duels[d].positive);
    }
    arrays.push_back(ExportTensor("pairs", Tensor::Of(std::move(pairs), {duels.size(), 2})));
    arrays.back().columns = {"negative", "positive"};
  }
  for (ExportedArray& array : svm::PathArrays(model)) arrays.push_back(std::move(array));
  return arrays;
}

}  // namespace nadir
