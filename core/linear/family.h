// The solver of the linear models and of the recovery problems, which share their data's encoding
// and the form of their models.
#pragma once

#include "core/api/family.h"
#include "core/linear/linear_model.h"

namespace nadir {

class LinearFamily final : public FamilySolver {
 public:
  // Where the two differ.
  struct Functions {
    decltype(&ValidateLinearModel) validate;
    decltype(&SolveLinearModel) solve;
    decltype(&CertifyLinearModel) certify;
  };

  explicit LinearFamily(Functions functions) : functions_(functions) {}

  absl::Status Validate(const Spec& asked, const Dataset& given,
                        const Model* warm_start) const override;
  absl::StatusOr<Model> Solve(const Spec& asked, const Dataset& given,
                              const Monitor& monitor) const override;
  absl::Status Check(const Model& model) const override;
  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override;
  absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                      const PredictOptions& options) const override;
  std::vector<ExportedArray> Export(const Model& model) const override;
  double CountFits(const Spec& spec) const override;
  double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const override;

 private:
  Functions functions_;
};

const FamilySolver& LinearModelSolver();
const FamilySolver& RecoverySolver();

}  // namespace nadir
