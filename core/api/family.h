// What a family of problems does behind Solve, Verify, Predict and the rest of core/api.
#pragma once

#include "core/api/export.h"
#include "core/api/predict.h"
#include "core/api/solve.h"
#include "core/api/verify.h"

namespace nadir {

class Monitor;

// Stateless. Specs have passed CheckSpec and models CheckModel. The columns that either names are
// spelled in the dataset as they are there.
class FamilySolver {
 public:
  virtual ~FamilySolver() = default;

  // Refuses all that Solve would, at the cost of about one pass. `warm_start` may be null.
  virtual absl::Status Validate(const Spec& spec, const Dataset& dataset,
                                const Model* warm_start) const = 0;
  // The summary's objective, gap, iterations and seconds are added up afterwards.
  virtual absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                                      const Monitor& monitor) const = 0;

  // The family's part of CheckModel: whatever the calls below and the reports rely on, beyond a
  // path in order and sound tensors.
  virtual absl::Status Check(const Model& model) const = 0;
  virtual absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const = 0;
  // Called with the catalogue's `uses` only. The dataset has rows unless `top` or `steps` is set.
  virtual absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                              const PredictOptions& options) const;
  virtual std::vector<ExportedArray> Export(const Model& model) const = 0;

  // These judge from shapes, and must cope with any dataset that Validate would refuse.
  // The fits of the path, without the folds.
  virtual double CountFits(const Spec& spec) const;
  // The peak bytes of a solve and of a prediction, besides the data and the model to predict with.
  virtual double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const = 0;
  virtual double PredictionBytes(const Model& model, const Dataset& dataset,
                                 const PredictOptions& options) const;
};

// `spec` names a known problem.
const FamilySolver& SolverFor(const Spec& spec);

// For Check: an error that calls the model damaged, unless `holds`.
absl::Status Require(bool holds, std::string_view fault);

}  // namespace nadir
