// The family of support vector machines.
#pragma once

#include "core/api/family.h"

namespace nadir {

class SvmFamily final : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override;
  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override;
  absl::Status Check(const Model& model) const override;
  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override;
  absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                      const PredictOptions& options) const override;
  std::vector<ExportedArray> Export(const Model& model) const override;
  double CountFits(const Spec& spec) const override;
  double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const override;
  double PredictionBytes(const Model& model, const Dataset& dataset,
                         const PredictOptions& options) const override;
};

const FamilySolver& SvmSolver();

}  // namespace nadir
