#include "core/quadratic/active_set.h"

#include <algorithm>
#include <utility>

#include "core/linalg/conjugate_gradient.h"
#include "core/linalg/interrupt.h"

namespace nadir {

void ActiveSet::Keep(IndexSpan positions) {
  for (Index& s : factored_) {
    const auto at = std::lower_bound(positions.begin(), positions.end(), s);
    s = at != positions.end() && *at == s ? at - positions.begin() : -1;
  }
}

Vector ActiveSet::Minimize(const Subproblem& problem, bool is_near) {
  constexpr int kMostStandIns = 12;
  terms_.assign(problem.terms.begin(), problem.terms.end());
  x_ = problem.start;
  gradient_ = problem.gradient;
  for (Index s = 0; s < x_.size(); ++s) gradient_[s] += terms_[s].l2 * x_[s];
  Solve(problem.needed, is_near);
  for (int round = 1; problem.l1_at && round < kMostStandIns; ++round) {
    double change = 0;
    for (Index s = 0; s < x_.size(); ++s) {
      const double l1 = problem.l1_at(s, x_[s]);
      change = std::max(change, std::abs(l1 - std::exchange(terms_[s].l1, l1)));
    }
    if (change <= problem.needed) break;
    Solve(problem.needed, false);
  }
  return x_;
}

Vector ActiveSet::Gradient() const {
  Vector gradient = gradient_;
  for (Index s = 0; s < x_.size(); ++s) gradient[s] -= terms_[s].l2 * x_[s];
  return gradient;
}

void ActiveSet::Solve(double needed, bool is_near) {
  floor_ = ceiling_ = x_;
  for (Index s = 0; s < x_.size(); ++s) {
    if (!terms_[s].IsSmoothAt(x_[s])) continue;
    floor_[s] = terms_[s].PieceEnd(x_[s], -1);
    ceiling_[s] = terms_[s].PieceEnd(x_[s], 1);
  }
  if (is_near) Release(needed);
  // From here on, variables are released only at a minimum over the free ones, so no set of them
  // comes twice.
  for (Index round = 0; round < 100 + x_.size(); ++round) {
    CheckInterrupt();
    UpdateFactor();
    const bool is_blocked = !factored_.empty() && Search(NewtonDirection(needed));
    if (!is_blocked && !Release(needed)) break;
  }
}

bool ActiveSet::Release(double needed) {
  bool released = false;
  for (Index s = 0; s < x_.size(); ++s) {
    if (floor_[s] < ceiling_[s]) continue;
    const double violation = terms_[s].Violation(x_[s], gradient_[s] - terms_[s].l2 * x_[s]);
    if (!(std::abs(violation) > needed)) continue;
    (violation < 0 ? ceiling_ : floor_)[s] = terms_[s].PieceEnd(x_[s], -violation);
    released = true;
  }
  return released;
}

void ActiveSet::UpdateFactor() {
  const Index old_size = factor_.size();
  Indices leaving;
  double removal_work = 0;
  for (Index k = 0; k < old_size; ++k) {
    if (factored_[k] >= 0 && floor_[factored_[k]] < ceiling_[factored_[k]]) continue;
    leaving.push_back(k);
    removal_work += std::pow(old_size - k, 2);
  }
  // From `kept` on, the factor is computed afresh, where that is cheaper than to update it.
  Index kept = old_size;
  if (steps_lost_ > old_size / 40) {
    kept = steps_lost_ = 0;
  } else if (!leaving.empty()) {
    const double fresh_work = std::pow(old_size - std::ssize(leaving), 3) - std::pow(leaving[0], 3);
    if (fresh_work / 12 < removal_work) kept = leaving[0];
  }
  factor_.Truncate(kept);
  factored_.resize(kept);
  factored_l2_.resize(kept);
  if (!leaving.empty() && kept == old_size) {
    factor_.Remove(leaving);
    for (auto k = leaving.rbegin(); k != leaving.rend(); ++k) {
      factored_.erase(factored_.begin() + *k);
      factored_l2_.erase(factored_l2_.begin() + *k);
    }
  }

  std::vector<bool> is_factored(x_.size());
  for (const Index s : factored_) is_factored[s] = true;
  const Index first = factor_.size();
  for (Index s = 0; s < x_.size(); ++s) {
    if (floor_[s] < ceiling_[s] && !is_factored[s]) factored_.push_back(s);
  }
  // Small values go last: they are the likeliest to leave, which is cheap near the end.
  std::stable_sort(factored_.begin() + first, factored_.end(),
                   [&](Index a, Index b) { return std::abs(x_[a]) > std::abs(x_[b]); });
  Block columns(factored_.size(), std::ssize(factored_) - first);
  for (Index c = 0; c < columns.cols(); ++c) {
    const Index s = factored_[first + c];
    for (Index k = 0; k < columns.rows(); ++k) columns(k, c) = hessian_.column(s)[factored_[k]];
    columns(first + c, c) += factored_l2_.emplace_back(terms_[s].l2);
  }
  if (columns.cols() > 0) factor_.Append(columns);
}

Vector ActiveSet::Slopes() const {
  Vector slopes(factored_.size());
  for (Index k = 0; k < slopes.size(); ++k) {
    const Index s = factored_[k];
    slopes[k] = gradient_[s] + (floor_[s] >= 0 ? terms_[s].l1 : -terms_[s].l1);
  }
  return slopes;
}

Vector ActiveSet::Times(const Vector& direction) const {
  std::vector<const double*> lines;
  for (const Index s : factored_) lines.push_back(hessian_.column(s));
  Vector product = Vector::Zero(x_.size());
  AddCombinations<double>(lines, 0, direction, product);
  for (Index k = 0; k < direction.size(); ++k) {
    const Index s = factored_[k];
    product[s] += (damping_ * hessian_.column(s)[s] + terms_[s].l2) * direction[k];
  }
  return product;
}

Vector ActiveSet::NewtonDirection(double accuracy) {
  const auto solve = [&](Vector vector) {
    factor_.Solve(vector);
    return vector;
  };
  const bool is_exact = std::equal(factored_.begin(), factored_.end(), factored_l2_.begin(),
                                   [&](Index s, double l2) { return terms_[s].l2 == l2; });
  const Vector descent = -Slopes();
  if (is_exact) return solve(descent);
  ConjugateGradient solver([&](const Vector& d) { return Gather(Times(d), factored_); }, descent,
                           solve);
  accuracy = std::max(accuracy, 1e-12 * descent.lpNorm<Eigen::Infinity>());
  for (Index step = 0; solver.residual().lpNorm<Eigen::Infinity>() > accuracy; ++step) {
    if (step > 10 + factor_.size() / 40 || !solver.Step()) break;
    steps_lost_ += step > 0 ? 1 : 0;
  }
  return solver.x();
}

// Goes to the first minimum along the path on which each variable stops at the end of its piece.
bool ActiveSet::Search(const Vector& newton_direction) {
  Vector direction = Vector::Zero(x_.size());
  Vector l1_slopes = direction;
  std::vector<std::pair<double, Index>> stops;
  for (Index k = 0; k < newton_direction.size(); ++k) {
    const Index s = factored_[k];
    direction[s] = newton_direction[k];
    l1_slopes[s] = floor_[s] >= 0 ? terms_[s].l1 : -terms_[s].l1;
    const double at = ((direction[s] > 0 ? ceiling_[s] : floor_[s]) - x_[s]) / direction[s];
    if (direction[s] != 0 && at < kLongestStep) stops.emplace_back(at, s);
  }
  std::sort(stops.begin(), stops.end());
  stops.emplace_back(kLongestStep, -1);

  Vector product = Times(newton_direction);
  double travelled = 0;
  bool is_blocked = false;
  for (const auto& [at, s] : stops) {
    if (at > travelled) {
      const double slope = (gradient_ + l1_slopes).dot(direction);
      const double curvature = direction.dot(product);
      if (!(slope < 0)) break;
      const bool reaches = slope + curvature * (at - travelled) <= 0;
      const double length = reaches ? at - travelled : -slope / curvature;
      x_ = (x_ + length * direction).cwiseMax(floor_).cwiseMin(ceiling_);
      gradient_ += length * product;
      if (!reaches) break;
      travelled = at;
    }
    if (s < 0) break;
    x_[s] = floor_[s] = ceiling_[s] = direction[s] > 0 ? ceiling_[s] : floor_[s];
    product -= direction[s] * hessian_.view().col(s);
    product[s] -= (damping_ * hessian_.column(s)[s] + terms_[s].l2) * direction[s];
    direction[s] = 0;
    is_blocked = true;
  }
  return is_blocked;
}

}  // namespace nadir
