// `assimilate` behind core/api.
#pragma once

#include "core/api/family.h"
#include "core/assimilation/dynamics.h"

namespace nadir {

class AssimilationSolver final : public FamilySolver {
 public:
  // `custom` stands for the model of that name, and must outlive this.
  explicit AssimilationSolver(const Dynamics* custom = nullptr) : custom_(custom) {}

  // In solve.cc.
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override;
  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override;
  // In check.cc.
  absl::Status Check(const Model& model) const override;
  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override;
  // In forecast.cc.
  absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                      const PredictOptions& options) const override;
  std::vector<ExportedArray> Export(const Model& model) const override;
  // In family.cc.
  double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const override;
  double PredictionBytes(const Model& model, const Dataset& dataset,
                         const PredictOptions& options) const override;

 private:
  const Dynamics* custom_;
};

const FamilySolver& BuiltInAssimilationSolver();

}  // namespace nadir
