#include "core/forms/column_model.h"

#include <algorithm>

#include "core/linalg/interrupt.h"
#include "core/linalg/lock_free.h"
#include "core/linalg/sum_over_ranges.h"

namespace nadir {
namespace {

template <class Visit>
void ForEachVariable(Index count, const Visit& visit) {
  ForEachRange(count, kCoordinateWork * static_cast<double>(count), [&](Range range) {
    for (Index k = range.begin; k < range.end; ++k) visit(k);
  });
}

}  // namespace

ColumnModel::ColumnModel(const Composite& form)
    : form_(form),
      has_intercept_(!form.penalty.IsPinned(form.design.ones())),
      sweep_order_(SweepOrder(form.design, Consecutive(form.design.ones()))),
      is_chosen_(form.design.ones()) {}

// A quadratic loss can keep its float columns, so there the choice is wider and changes seldom.
bool ColumnModel::Choose(const Vector& gradient, double lambda) {
  const Index features = form_.design.ones();
  const bool keeps = form_.loss.IsQuadratic();
  const double reach = keeps ? 1.25 : 1;
  std::vector<uint8_t> is_wanted(features);
  std::atomic<bool> is_missing = !columns_;
  ForEachRange(features, kCoordinateWork * static_cast<double>(features), [&](Range range) {
    bool lacks_one = false;
    for (Index j = range.begin; j < range.end; ++j) {
      const double value = proposal_[j];
      const Term term = form_.penalty.At(j, lambda, value);
      const bool can_move = term.IsSmoothAt(value) || term.Violation(value, gradient[j]) != 0;
      lacks_one |= can_move && is_chosen_[j] == 0;
      is_wanted[j] = can_move || term.Violation(value, reach * gradient[j]) != 0 ? 1 : 0;
    }
    if (lacks_one) is_missing = true;
  });
  const Index wanted = std::count(is_wanted.begin(), is_wanted.end(), 1);
  if (!is_missing && (keeps ? 3 * wanted >= 2 * std::ssize(chosen_) : is_wanted == is_chosen_))
    return false;

  is_chosen_ = std::move(is_wanted);
  chosen_.clear();
  std::vector<int32_t> places(features);
  for (Index j = 0; j < features; ++j) {
    places[j] = static_cast<int32_t>(chosen_.size());
    if (is_chosen_[j] != 0) chosen_.push_back(j);
  }
  places_.clear();
  for (const Index j : sweep_order_) {
    if (is_chosen_[j] != 0) places_.push_back(places[j]);
  }
  return true;
}

void ColumnModel::Build(const ConstBlockRef& x, const ConstBlockRef& slopes,
                        const ConstBlockRef& weights, double lambda) {
  proposal_ = x;
  weights_ = weights.data();
  const Vector gradient = form_.design.Correlate(slopes);
  intercept_slope_ = has_intercept_ ? gradient[form_.design.ones()] : 0;
  unit_ = std::max(slopes.lpNorm<1>(), 1e-300);
  if (Choose(gradient, lambda) || !form_.loss.IsQuadratic()) MakeColumns(weights);
  // In the order of the design, so that only the coordinate itself is out of the cache.
  ForEachVariable(std::ssize(chosen_), [&](Index place) {
    const Index j = chosen_[place];
    const auto [slot, mean, curvature] = facts_[place];
    coordinates_[slot] = {j, form_.penalty.At(j, lambda, proposal_[j]), proposal_[j],
                          gradient[j] - mean * intercept_slope_, curvature};
  });
}

void ColumnModel::MakeColumns(const Vector& weights) {
  const Index count = std::ssize(chosen_);
  columns_.emplace(form_.design, weights, chosen_, places_, has_intercept_);
  coordinates_.resize(count);
  facts_.resize(count);
  work_before_.resize(count + 1);
  ForEachVariable(count, [&](Index slot) {
    facts_[places_[slot]] = {slot, columns_->Mean(slot), columns_->Curvature(slot)};
    work_before_[slot + 1] = 2 * static_cast<Index>(columns_->Work(slot));
  });
  std::partial_sum(work_before_.begin(), work_before_.end(), work_before_.begin());
}

int ColumnModel::Open(int threads) {
  shared_ = threads > 1 ? dynamic_cast<const SharedColumns*>(&columns_->floats()) : nullptr;
  moved_.setZero(form_.design.rows());
  known_ = {};
  untold_.assign(shared_ != nullptr ? threads : 1, {});
  return static_cast<int>(untold_.size());
}

double ColumnModel::Slope(Index slot, int thread) const {
  const double product = shared_ != nullptr ? shared_->SharedDot(slot, moved_.data())
                                            : columns_->floats().Dot(slot, moved_.data());
  const double mean = SharedAccess::Load(known_.mean) + untold_[thread].mean;
  return coordinates_[slot].slope + (unit_ * product - columns_->Sum(slot) * mean);
}

void ColumnModel::Move(Index slot, double step, int thread) {
  const auto scaled = static_cast<float>(step / unit_);
  MeanShare& untold = untold_[thread];
  untold.mean += columns_->Sum(slot) / columns_->total_weight() * step;
  if (shared_ == nullptr) return columns_->floats().Add(slot, scaled, moved_.data());
  shared_->SharedAdd(slot, scaled, moved_.data());
  untold.work += work_before_[slot + 1] - work_before_[slot];
  if (16 * untold.work < moved_.size()) return;
  SharedAccess::AddExactly(known_.mean, untold.mean);
  untold = {};
}

void ColumnModel::Hessian(IndexSpan slots, BlockRef hessian) {
  const FloatColumns& floats = columns_->floats();
  if (zeros_.size() == 0) zeros_.setZero(form_.design.rows());
  for (Index b = 0; b < hessian.cols(); ++b) {
    CheckInterrupt();
    const double mean = columns_->Sum(slots[b]) / columns_->total_weight();
    floats.Add(slots[b], 1, zeros_.data());
    for (Index a = 0; a < b; ++a) {
      hessian(a, b) = hessian(b, a) =
          floats.Dot(slots[a], zeros_.data()) - columns_->Sum(slots[a]) * mean;
    }
    hessian(b, b) = coordinates_[slots[b]].curvature +
                    Composite::Damping(Precision::kSingle) * floats.squares[slots[b]];
    if (form_.design.IsSparse()) {
      floats.Add(slots[b], -1, zeros_.data());
    } else {
      zeros_.setZero();
    }
  }
}

double ColumnModel::Bend(const Vector& values) {
  ends_.resize(values.size());
  Vector steps(values.size());
  ForEachVariable(values.size(), [&](Index place) {
    ends_[place] = values[facts_[place].slot];
    steps[place] = ends_[place] - proposal_[chosen_[place]];
  });
  change_ = form_.design.Multiply(chosen_, steps);
  const auto weighted_sum = [&](const auto& terms) {
    return SumOverRanges(terms.size(), static_cast<double>(terms.size()), [&](Range range) {
      return (weights().array() * terms).segment(range.begin, range.size()).sum();
    });
  };
  const auto change = change_.col(0).array();
  mean_change_ = has_intercept_ ? weighted_sum(change) / columns_->total_weight() : 0;
  return weighted_sum((change - mean_change_).square());
}

void ColumnModel::Propose(double share) {
  ForEachVariable(ends_.size(), [&](Index place) {
    double& value = proposal_[chosen_[place]];
    value = share == 1 ? ends_[place] : value + share * (ends_[place] - value);
  });
  share_ = share;
  intercept_step_ = -intercept_slope_ / columns_->total_weight() - share * mean_change_;
  proposal_[form_.design.ones()] += intercept_step_;
}

void ColumnModel::WriteChange(Eigen::Ref<Vector> change) const {
  ForEachRange(change.size(), static_cast<double>(change.size()), [&](Range range) {
    change.segment(range.begin, range.size()) =
        share_ * change_.col(0).segment(range.begin, range.size()).array() + intercept_step_;
  });
}

}  // namespace nadir
