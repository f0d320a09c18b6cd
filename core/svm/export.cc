// An SVM's arrays, and the memory that it takes.
#include <algorithm>

#include "core/encoding/data_shape.h"
#include "core/svm/family.h"
#include "core/svm/support.h"
#include "core/svm/tournament.h"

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

// The features by rows, where they are not the dataset's own.
double CopyBytes(const Spec& spec, const Dataset& dataset, const DataShape& shape) {
  const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix);
  const bool is_view = shape.sparse || (dense != nullptr && !dense->column_major && shape.copy_bytes == 0);
  return shape.copy_bytes + 8 * shape.entries * ((is_view ? 0 : 1) + (spec.svm.standardize ? 1 : 0));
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
      if (const Tensor* array = model.annex.Find(name)) arrays.push_back(ExportTensor(name, *array));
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

double SvmFamily::CountFits(const Spec& spec) const {
  return static_cast<double>(svm::CostsOf(spec).size() * svm::RisingGammas(spec, 1).size());
}

double SvmFamily::SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const {
  DataShape shape = ShapeOf(spec.data, dataset);
  if (spec.svm.standardize && spec.svm.kernel == "poly") shape.entries = shape.rows * shape.features;
  double classes = DistinctValues(dataset.Find(spec.data.target.value_or(dataset.response)));
  // More than this is no set of classes, and validation says so better than a lack of memory.
  if (classes > (Duels(spec, 3).is_pairwise() ? svm::kMostPairedClasses : 10'000)) classes = 2;
  const auto duels = static_cast<double>(Duels(spec, static_cast<int64_t>(classes)).size());
  const double folds = std::min<double>(FoldCount(spec, dataset), threads);
  // A solve has its own features, and each model's point, scores and stored terms.
  const bool has_kernel = svm::HasKernel(spec);
  const double fit = 16 * ((classes > 2 ? classes : 1) * shape.rows +
                           (has_kernel ? 16 * duels : std::min(duels * shape.features, classes * shape.entries)));
  const double own = svm::CopyBytes(spec, dataset, shape) + 60 * (shape.rows + shape.features) + 3 * fit;
  const auto solver = [&](double sharers, double side_by_side) {
    SvmSettings settings = svm::SettingsOf(spec, 1, shape.rows, sharers);
    settings.side_by_side = static_cast<int>(side_by_side);
    return SolverBytes(shape.rows, shape.features, shape.entries, settings);
  };
  const double support = has_kernel ? 16 * shape.entries : 0;
  const double whole = solver(1, std::clamp<double>(duels, 1, threads));
  const double in_folds = folds > 0 ? folds * (own + solver(folds, 1) + support) : 0;
  return own + CountFits(spec) * fit + std::max(whole + support, in_folds);
}

double SvmFamily::PredictionBytes(const Model& model, const Dataset& dataset,
                                  const PredictOptions& options) const {
  const auto rows = static_cast<double>(dataset.rows);
  const auto features = static_cast<double>(model.encoding.features);
  const auto duels = static_cast<double>(Duels(model).size());
  double bytes = FamilySolver::PredictionBytes(model, dataset, options) + 8 * std::min(rows * duels, 0x1p24);
  if (!svm::HasKernel(model.spec)) return bytes;
  // The support vectors are packed, and the new rows aligned, scaled and packed.
  for (const auto& [name, array] : model.annex.arrays) bytes += 24 * static_cast<double>(array.size());
  const bool is_dense = model.annex.Find("support_vectors") != nullptr;
  return bytes + 32 * (is_dense ? rows * features : ShapeOf({}, dataset).entries) +
         8 * std::min(rows * features, 0x1p24);
}

}  // namespace nadir
