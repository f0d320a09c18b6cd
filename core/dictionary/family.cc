#include "core/dictionary/family.h"

#include "core/api/claims.h"
#include "core/dictionary/assessor.h"
#include "core/dictionary/input.h"
#include "core/dictionary/plan.h"
#include "core/encoding/data_shape.h"
#include "core/prediction/check_coefficients.h"
#include "core/types/problem_lists.h"
#include "core/types/status.h"

namespace nadir::dictionary {
namespace {

bool AreAtoms(const Tensor* atoms, int64_t features) {
  return atoms != nullptr && atoms->HasShape({-1, features}) && !atoms->As<float>().empty() &&
         atoms->shape[0] <= kMostAtoms &&
         (AtomsIn(*atoms).cast<double>().colwise().squaredNorm().array() <= 1 + 1e-6).all();
}

absl::StatusOr<Input> ReadAgain(const Model& model, const Dataset& dataset) {
  if (model.MainFit().quantities.contains(kContinued)) {
    if (auto input = ReadInput(model.spec, dataset, &model.encoding); input.ok()) return input;
  }
  return ReadInput(model.spec, dataset, nullptr);
}

// Of a BatchCoder and its moments, for numbers of this many bytes.
double CodingBytes(double atoms, double features, bool is_sparse, double bytes) {
  const double chunk = std::min(kMostChunkRows * features, std::max(8 * features, 0x1p22));
  return bytes * (atoms * (3 * atoms + 2 * features + 3 * kMostChunkRows) + 32 * features +
                  (is_sparse ? atoms * features : chunk));
}

class Solver final : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override {
    return dictionary::Validate(spec, dataset, warm_start);
  }

  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override {
    return dictionary::Solve(spec, dataset, monitor);
  }

  absl::Status Check(const Model& model) const override {
    NADIR_RETURN_IF_ERROR(CheckEncoding(model));
    const Fit& fit = model.path[0];
    NADIR_RETURN_IF_ERROR(
        Require(model.path.size() == 1 && fit.lambda > 0 && fit.lambda < kInfinity,
                "it is not one dictionary with its lambda"));
    const Tensor* atoms = fit.annex.Find(kAtoms);
    NADIR_RETURN_IF_ERROR(Require(
        model.encoding.kind != InputKind::kGenotypes && AreAtoms(atoms, model.encoding.features),
        "its atoms do not match its features, or are too long"));
    const Tensor* usage = fit.annex.Find(kUsage);
    return Require(usage != nullptr && usage->HasShape({atoms->shape[0]}) && usage->IsFinite() &&
                       fit.quantities.contains(kMeasuredRows),
                   "it does not say how its atoms are used");
  }

  // The atoms determine the codes, which one pass rebuilds along with their own dual points.
  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override {
    NADIR_ASSIGN_OR_RETURN(const Input input, ReadAgain(model, dataset));
    NADIR_RETURN_IF_ERROR(CheckSameColumns(input.encoding, model));
    const Fit& fit = model.MainFit();
    const double measured = fit.quantities.find(kMeasuredRows)->second;
    const bool is_sample = measured < static_cast<double>(model.summary.rows);
    Assessor assessor(
        input.signals, fit.annex.Find(kAtoms)->shape[0], fit.lambda, {},
        [&](Index rows) { return is_sample && static_cast<double>(rows) >= measured; });
    const Recheck recheck{assessor.Measure({.parts = fit.annex}).certificate,
                          kExactGap * fit.objective, kExactGap};
    return JudgeClaims(model, {&recheck, 1});
  }

  absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                      const PredictOptions& options) const override {
    return dictionary::Predict(model, dataset, options);
  }

  std::vector<ExportedArray> Export(const Model& model) const override {
    std::vector<ExportedArray> arrays = ExportPath(model);
    const Annex& annex = model.MainFit().annex;
    arrays.push_back(ExportTensor(kAtoms, *annex.Find(kAtoms)));
    arrays.back().last_axis_is_features = true;
    arrays.push_back(ExportTensor(kUsage, *annex.Find(kUsage)));
    return arrays;
  }

  // The learner's floats and the assessor's doubles, then points, a checkpoint and the momentum.
  double SolveBytes(const Spec& spec, const Dataset& dataset, int /*threads*/) const override {
    const DataShape shape = ShapeOf(spec.data, dataset);
    const double features = std::max(shape.features, 1.0);
    const auto wanted = spec.learning.atoms.value_or(DefaultAtoms(shape.rows, features));
    const double atoms = std::min(static_cast<double>(wanted), kMostCells / features);
    return CodingBytes(atoms, features, shape.sparse, 12) + 40 * atoms * features +
           shape.copy_bytes + (dataset.IsTable() ? 8 * shape.entries : 0) + 96 * shape.rows;
  }

  double PredictionBytes(const Model& model, const Dataset& dataset,
                         const PredictOptions& options) const override {
    const auto atoms = static_cast<double>(model.MainFit().annex.Find(kAtoms)->shape[0]);
    const auto features = static_cast<double>(model.encoding.features);
    const DataShape shape = ShapeOf(model.spec.data, dataset);
    const double row = (options.transform ? 8 * atoms : 12 * features) + 64;
    return CodingBytes(atoms, features, shape.sparse, 8) + 24 * shape.entries + row * shape.rows;
  }
};

}  // namespace
}  // namespace nadir::dictionary

namespace nadir {

const FamilySolver& DictionarySolver() {
  static const dictionary::Solver kSolver;
  return kSolver;
}

}  // namespace nadir
