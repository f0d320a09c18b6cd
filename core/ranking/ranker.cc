#include "core/ranking/ranker.h"

#include "core/encoding/remarks.h"
#include "core/linalg/interrupt.h"
#include "core/ranking/pair_loss.h"
#include "core/types/status.h"

namespace nadir {

absl::StatusOr<std::unique_ptr<Ranker>> Ranker::Make(const Spec& spec, const Dataset& dataset,
                                                     const Observations& observations,
                                                     std::span<const int32_t> groups,
                                                     std::span<const double> weights) {
  NADIR_ASSIGN_OR_RETURN(EncodedData encoded,
                         Encode(spec, dataset, observations, weights, /*drop_first_levels=*/false,
                                MatrixCheck::kScan));
  const Vector row_weights = AsVector(weights);
  std::unique_ptr<Ranker> ranker(new Ranker(std::move(encoded),
                                            Queries(groups, observations.response, weights),
                                            row_weights, spec.svm.standardize));
  if (const std::optional<Index> column = ranker->design_->FirstNotFinite()) {
    return Invalid("{}", TooLargeRemark(ranker->encoded_.encoding.FeatureName(*column)));
  }
  ranker->CenterQueries(row_weights);
  return ranker;
}

Ranker::Ranker(EncodedData encoded, Queries queries, const Vector& weights, bool standardizes)
    : encoded_(std::move(encoded)),
      queries_(std::move(queries)),
      columns_(Consecutive(encoded_.features.columns)),
      design_(std::make_unique<Design>(encoded_.features, weights,
                                       Standardization{.scale = standardizes})),
      scales_(design_->scales().head(design_->ones())) {
  encoded_.encoding.marker_means = design_->storage().Imputed();
}

// What a query's rows have in common would only add rounding, and hide the true curvature from the
// preconditioner. A matrix that is mostly zeros, or packed, stays as it is.
void Ranker::CenterQueries(const Vector& weights) {
  const auto cells = static_cast<double>(design_->rows() * design_->ones());
  if (design_->Entries(columns_) * design_->storage().EntryBytes() < 2 * cells) return;
  Block centered = design_->Dense(columns_);
  ForEachRange(centered.cols(), 4 * cells, [&](Range range) {
    for (Index j = range.begin; j < range.end; ++j) {
      double* column = centered.col(j).data();
      for (Index number = 0; number < queries_.count(); ++number) {
        const std::span<const Item> items = queries_[number].items;
        // Around one of the values, so that equal ones become exactly 0.
        const double pivot = column[items.front().row];
        double sum = 0;
        for (const Item& item : items) sum += column[item.row] - pivot;
        const double mean = pivot + sum / static_cast<double>(items.size());
        for (const Item& item : items) column[item.row] -= mean;
      }
    }
  });
  design_ = std::make_unique<Design>(MakeStorage(std::move(centered)), weights, Standardization());
}

double Ranker::Objective(const Vector& w, const Vector& scores, double cost,
                         Vector* gradient) const {
  if (!scores.allFinite()) {
    if (gradient != nullptr) gradient->setConstant(w.size(), kInfinity);
    return kInfinity;
  }
  Vector slopes;
  const double loss = PairLoss(queries_, scores).Value(gradient != nullptr ? &slopes : nullptr);
  if (gradient != nullptr) *gradient = w + cost * design_->Correlate(columns_, slopes);
  return w.squaredNorm() / 2 + cost * loss;
}

Certificate Ranker::Certify(const Vector& w, double cost) const {
  const InterruptScope uninterrupted(nullptr);
  Vector gradient;
  const double objective = Objective(w, Scores(w), cost, &gradient);
  // 0 is a lower bound too.
  return {.objective = objective,
          .gap = objective > 0 ? std::min(1.0, gradient.squaredNorm() / 2 / objective) : 0};
}

Fit Ranker::ToFit(const Vector& w, double cost) const {
  const Point point = Point::Of(Vector(w.cwiseQuotient(scales_)));
  return {.lambda = 1 / cost,
          .intercept = {0},
          .indices = point.variables,
          .values = {point.values.begin(), point.values.end()},
          .quantities = {{"C", cost}}};
}

Vector Ranker::FromFit(const Fit& fit) const {
  return Point{fit.indices, AsVector(fit.values)}.Dense(scales_.size()).cwiseProduct(scales_);
}

}  // namespace nadir
