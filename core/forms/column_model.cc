#include "core/forms/column_model.h"

#include <algorithm>

#include "core/linalg/interrupt.h"
#include "core/linalg/lock_free.h"

namespace nadir {
namespace {

constexpr double kVariableWork = 10;  // Of looking at one variable, in multiply-adds.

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
  std::atomic<bool> is_missing = !keeps || !columns_;
  ForEachRange(features, kVariableWork * static_cast<double>(features), [&](Range range) {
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
  if (!is_missing && 3 * wanted >= 2 * std::ssize(chosen_)) return false;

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
  const bool is_new = Choose(gradient, lambda);
  const Index count = std::ssize(chosen_);
  if (is_new) {
    columns_.emplace(form_.design, weights, chosen_, places_, has_intercept_);
    coordinates_.resize(count);
    work_before_.resize(count + 1);
  }
  ForEachRange(count, kVariableWork * static_cast<double>(count), [&](Range range) {
    for (Index slot = range.begin; slot < range.end; ++slot) {
      const Index j = columns_->columns()[slot];
      Coordinate& coordinate = coordinates_[slot];
      coordinate = {j, form_.penalty.At(j, lambda, proposal_[j]), proposal_[j],
                    gradient[j] - columns_->Mean(slot) * intercept_slope_,
                    is_new ? columns_->Curvature(slot) : coordinate.curvature};
      if (is_new) work_before_[slot + 1] = 2 * static_cast<Index>(columns_->Work(slot));
    }
  });
  if (is_new) std::partial_sum(work_before_.begin(), work_before_.end(), work_before_.begin());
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
  ends_ = values;
  Vector steps(values.size());
  ForEachRange(steps.size(), kVariableWork * static_cast<double>(steps.size()), [&](Range range) {
    for (Index slot = range.begin; slot < range.end; ++slot)
      steps[places_[slot]] = values[slot] - coordinates_[slot].value;
  });
  change_ = form_.design.Multiply(chosen_, steps);
  mean_change_ = has_intercept_ ? weights().dot(change_) / columns_->total_weight() : 0;
  return (weights().array() * (change_.array() - mean_change_).square()).sum();
}

void ColumnModel::Propose(double share) {
  for (Index slot = 0; slot < ends_.size(); ++slot) {
    double& value = proposal_[columns_->columns()[slot]];
    value = share == 1 ? ends_[slot] : value + share * (ends_[slot] - value);
  }
  const double intercept_step = -intercept_slope_ / columns_->total_weight() - share * mean_change_;
  proposal_[form_.design.ones()] += intercept_step;
  change_ = share * change_.array() + intercept_step;
}

}  // namespace nadir
