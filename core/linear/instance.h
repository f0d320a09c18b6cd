// A problem's data in the solver's terms, and the way between those and the user's units.
//
// The solver's variable for feature j is s_j x_j. Its intercept is that of the centred columns, and
// for a loss of y - z, of the centred response.
#pragma once

#include <absl/status/statusor.h>

#include "core/encoding/observations.h"
#include "core/forms/composite.h"
#include "core/types/online_state.h"

namespace nadir {

class Instance {
 public:
  // Learns the encoding from the rows of positive weight. A linear model's weights are scaled to
  // sum to 1. Under kAssumeFinite, OUT_OF_RANGE means that the assumption was wrong. With an
  // `earlier` model, whose encoding the observations know, the features keep its scaling.
  static absl::StatusOr<std::unique_ptr<Instance>> Make(const Spec& spec, const Dataset& dataset,
                                                        const Observations& observations,
                                                        std::span<const double> weights,
                                                        MatrixCheck check,
                                                        const Model* earlier = nullptr);

  // A view, which SetLoss ends.
  Composite form() const { return {design_, *loss_, penalty_}; }
  // For a spec whose loss has other parameters.
  void SetLoss(const Spec& spec);

  Index used_rows() const { return (weights_.array() > 0).count(); }
  // The encoder's notes, and those on constant columns.
  std::vector<std::string> Notes() const;
  const Encoding& encoding() const { return encoded_.encoding; }
  // Both are complete, as a model needs it. The second ends the use of Notes and encoding.
  Encoding CopyEncoding() const;
  Encoding TakeEncoding();
  void StoreScaling(SolverState& state) const;

  // The coefficients and the dual point; not the lambda or the certificate.
  Fit ToFit(const Point& point) const;
  // For a fit of these features. Its coefficients are brought within the bounds.
  Point FromFit(const Fit& fit) const;
  // What to add to the solver's scores to get the model's.
  double response_center() const { return response_center_; }

 private:
  Instance(const Spec& spec, const Observations& observations, EncodedData encoded, Vector weights,
           Standardization how);
  void SetPenalty(const Spec& spec);

  bool has_intercept_;
  double lower_;
  double upper_;
  EncodedData encoded_;
  Vector weights_;
  Design design_;
  Penalty penalty_;
  Array response_;
  double response_center_ = 0;
  std::unique_ptr<Loss> loss_;
};

// What a solve starts from: the observations, and the instance on all of them.
struct Prepared {
  Observations observations;
  std::unique_ptr<Instance> instance;
  MatrixCheck check = MatrixCheck::kScan;  // What other instances on this data need.
};

// `spec` must have passed CheckSpec. The result keeps views of `dataset`, and of `earlier`: a
// model from ModelToContinue, for which the dataset is a new batch.
absl::StatusOr<Prepared> Prepare(const Spec& spec, const Dataset& dataset,
                                 const Model* earlier = nullptr);

}  // namespace nadir
