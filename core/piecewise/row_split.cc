#include "core/piecewise/row_split.h"

namespace nadir {

bool RowSplit::Pays(const Design& design, const Loss& loss, IndexSpan columns, double count) {
  const double room = design.Entries(columns) * design.storage().EntryBytes() / sizeof(double);
  return count < 0.6 * static_cast<double>((loss.weights() > 0).count()) &&
         count * static_cast<double>(columns.size()) <= std::max(room, 4e6);
}

RowSplit::RowSplit(const Design& design, const QuantileLoss& loss, const Estimate& estimate,
                   Indices rows)
    : design_(design),
      loss_(loss),
      estimate_(estimate),
      rows_(std::move(rows)),
      unit_(loss.weights().maxCoeff()) {
  const Array& weights = loss.weights();
  if (rows_.empty() || !Pays(design, loss, estimate.columns, static_cast<double>(rows_.size()))) {
    rows_ = Consecutive(weights.size());
    std::erase_if(rows_, [&](Index i) { return weights[i] == 0; });
    return;
  }
  mixtures_.resize(weights.size(), 2);
  Index merged = 0;
  for (const double side : {-1.0, 1.0}) {
    auto mixture = mixtures_.col(merged);
    for (Index i = 0; i < weights.size(); ++i) {
      const double own = loss.sides()[i];
      mixture[i] =
          own * weights[i] / unit_ * static_cast<double>(side * own * estimate.residuals[i] > 0);
    }
    for (const Index i : rows_) mixture[i] = 0;
    if (!mixture.isZero(0)) ++merged;
  }
  mixtures_.conservativeResize(Eigen::NoChange, merged);
}

KinkedRows RowSplit::Problem(double outlier) const {
  const Index count = std::ssize(rows_);
  Array weights(count + mixtures_.cols());
  Array sides = Array::Ones(weights.size());
  Array residuals(weights.size());
  for (Index r = 0; r < count; ++r) {
    weights[r] = loss_.weights()[rows_[r]];
    sides[r] = loss_.sides()[rows_[r]];
    residuals[r] = estimate_.residuals[rows_[r]];
  }
  for (Index k = 0; k < mixtures_.cols(); ++k) {
    weights[count + k] = unit_;
    residuals[count + k] = mixtures_.col(k).dot(estimate_.residuals.matrix());
  }
  return {.matrix = IsMerged() ? Submatrix(design_, rows_, estimate_.columns, mixtures_)
                               : Submatrix(design_, rows_, estimate_.columns),
          .residuals = std::move(residuals),
          .low = (-loss_.above() * sides).min(loss_.below() * sides) * weights,
          .high = (-loss_.above() * sides).max(loss_.below() * sides) * weights,
          .steepest = std::max(loss_.above(), loss_.below()),
          .observations = count,
          .outlier = outlier};
}

Vector RowSplit::Spread(const Array& duals) const {
  const Index count = std::ssize(rows_);
  Vector spread = Vector::Zero(design_.rows());
  for (Index k = 0; k < mixtures_.cols(); ++k) spread += duals[count + k] * mixtures_.col(k);
  for (Index r = 0; r < count; ++r) spread[rows_[r]] = duals[r];
  return spread;
}

Indices RowSplit::Crossed(const Array& residuals) const {
  Indices crossed;
  for (Index i = 0; i < mixtures_.rows(); ++i) {
    if (residuals[i] * estimate_.residuals[i] < 0 && mixtures_.row(i).sum() != 0) {
      crossed.push_back(i);
    }
  }
  return crossed;
}

}  // namespace nadir
