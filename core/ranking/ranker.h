// |w|^2 / 2 + C PairLoss(Z w) on the rows of positive weight, and its certificate.
#pragma once

#include "core/design/design.h"
#include "core/forms/point.h"
#include "core/ranking/queries.h"

namespace nadir {

class Ranker {
 public:
  // `groups` gives each row's query. The result keeps views of the observations.
  static absl::StatusOr<std::unique_ptr<Ranker>> Make(const Spec& spec, const Dataset& dataset,
                                                      const Observations& observations,
                                                      std::span<const int32_t> groups,
                                                      std::span<const double> weights);

  const EncodedData& encoded() const { return encoded_; }
  const Queries& queries() const { return queries_; }
  // Within a query it may be shifted, which changes no difference of scores.
  const Design& design() const { return *design_; }
  IndexSpan columns() const { return columns_; }

  // Z w, for every row.
  Vector Scores(const Vector& w) const { return design_->Multiply(columns_, w); }
  // `scores` is Z w, and `gradient` may be null.
  double Objective(const Vector& w, const Vector& scores, double cost, Vector* gradient) const;
  // The objective is strongly convex with modulus 1, so |gradient|^2 / 2 bounds its excess. That is
  // the duality gap at the multipliers 2 C hinge.
  Certificate Certify(const Vector& w, double cost) const;

  // To and from the data's own units.
  Fit ToFit(const Vector& w, double cost) const;
  Vector FromFit(const Fit& fit) const;

 private:
  Ranker(EncodedData encoded, Queries queries, const Vector& weights, bool standardizes);
  void CenterQueries(const Vector& weights);

  EncodedData encoded_;
  Queries queries_;
  Indices columns_;
  std::unique_ptr<Design> design_;
  Vector scales_;
};

}  // namespace nadir
