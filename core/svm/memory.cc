// The memory that an SVM's solve and prediction take.
#include <algorithm>

#include "core/encoding/data_shape.h"
#include "core/svm/family.h"
#include "core/svm/tournament.h"

namespace nadir {
namespace svm {
namespace {

// The features by rows, where they are not the dataset's own.
double CopyBytes(const Spec& spec, const Dataset& dataset, const DataShape& shape) {
  const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix);
  const bool is_view =
      shape.sparse || (dense != nullptr && !dense->column_major && shape.copy_bytes == 0);
  return shape.copy_bytes +
         8 * shape.entries * ((is_view ? 0 : 1) + (spec.svm.standardize ? 1 : 0));
}

}  // namespace
}  // namespace svm

double SvmFamily::CountFits(const Spec& spec) const {
  return static_cast<double>(svm::CostsOf(spec).size() * svm::RisingGammas(spec, 1).size());
}

double SvmFamily::SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const {
  DataShape shape = ShapeOf(spec.data, dataset);
  if (spec.svm.standardize && spec.svm.kernel == "poly")
    shape.entries = shape.rows * shape.features;
  double classes = DistinctValues(dataset.Find(spec.data.target.value_or(dataset.response)));
  // More than this is no set of classes, and validation says so better than a lack of memory.
  if (classes > (Duels(spec, 3).is_pairwise() ? svm::kMostPairedClasses : 10'000)) classes = 2;
  const auto duels = static_cast<double>(Duels(spec, static_cast<int64_t>(classes)).size());
  const double folds = std::min<double>(FoldCount(spec, dataset), threads);
  // A solve has its own features, and each model's point, scores and stored terms.
  const bool has_kernel = svm::HasKernel(spec);
  const double fit =
      16 * ((classes > 2 ? classes : 1) * shape.rows +
            (has_kernel ? 16 * duels : std::min(duels * shape.features, classes * shape.entries)));
  const double own =
      svm::CopyBytes(spec, dataset, shape) + 60 * (shape.rows + shape.features) + 3 * fit;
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
  double bytes =
      FamilySolver::PredictionBytes(model, dataset, options) + 8 * std::min(rows * duels, 0x1p24);
  if (!svm::HasKernel(model.spec)) return bytes;
  // The support vectors are packed, and the new rows aligned, scaled and packed.
  for (const auto& [name, array] : model.annex.arrays)
    bytes += 24 * static_cast<double>(array.size());
  const bool is_dense = model.annex.Find("support_vectors") != nullptr;
  return bytes + 32 * (is_dense ? rows * features : ShapeOf({}, dataset).entries) +
         8 * std::min(rows * features, 0x1p24);
}

}  // namespace nadir
