#include "core/quadratic/sweeper.h"

#include <algorithm>

#include "core/linalg/anderson.h"
#include "core/linalg/interrupt.h"

namespace nadir {

Sweeper::Sweeper(const Design& design, const Vector& weights, IndexSpan columns)
    : design_(design),
      roots_(weights.cwiseSqrt().cast<float>()),
      total_weight_(std::max(weights.sum(), std::numeric_limits<double>::min())) {
  // Columns of one length go together, so that branches are predictable. Among them the order is
  // scrambled: neighbours in a file are often correlated, and visiting them in turn is slow.
  std::vector<std::pair<uint64_t, Index>> order;
  for (Index s = 0; s < std::ssize(columns); ++s) {
    if (columns[s] == design.ones()) {
      intercept_ = s;
      continue;
    }
    const auto entries = static_cast<uint64_t>(design.Entries(columns.subspan(s, 1)));
    const uint64_t hash = static_cast<uint64_t>(columns[s]) * 0x9E3779B97F4A7C15 >> 32;
    order.emplace_back(entries << 32 | hash, s);
  }
  std::sort(order.begin(), order.end());
  for (const auto& [key, s] : order) {
    positions_.push_back(s);
    columns_.push_back(columns[s]);
  }
  floats_ = design.ToFloat(columns_, roots_);
  coordinates_.resize(order.size());
  ForEachRange(std::ssize(order), design.Entries(columns_), [&](Range range) {
    for (Index slot = range.begin; slot < range.end; ++slot) {
      Coordinate& coordinate = coordinates_[slot];
      const double square = floats_->SquaredNorm(slot);
      const double floor = 1e-6 * square + 1e-10 * std::pow(design.norms()[columns_[slot]], 2);
      coordinate.sum = intercept_ < 0 ? 0 : floats_->Dot(slot, roots_.data());
      coordinate.curvature =
          std::max(square - coordinate.sum * coordinate.sum / total_weight_, floor);
      coordinate.entries = static_cast<double>(order[slot].first >> 32);
    }
  });
}

Vector Sweeper::Minimize(const Subproblem& problem, Index most_sweeps) {
  const Indices all = Consecutive(std::ssize(positions_));
  const double intercept_gradient = intercept_ < 0 ? 0 : problem.gradient[intercept_];
  // The weighted mean of a column of Z.
  const auto mean_of = [&](Index slot) {
    return coordinates_[slot].sum / total_weight_ + design_.FloatOffset(columns_[slot]);
  };
  for (const Index slot : all) {
    coordinates_[slot].term = problem.terms[positions_[slot]];
    coordinates_[slot].gradient =
        problem.gradient[positions_[slot]] - mean_of(slot) * intercept_gradient;
  }
  x_ = start_ = Gather(problem.start, positions_);
  violations_.setZero(x_.size());
  combined_.setZero(roots_.size());
  mean_ = work_ = 0;
  if (problem.guess.size() > 0) Try(all, Gather(problem.guess, positions_));

  // Between passes over all variables, the effort goes to those that are still moving.
  for (Index sweeps_left = most_sweeps; sweeps_left-- > 0;) {
    const double violation = Sweep(all, most_sweeps > 1 ? 0.3 * problem.useful : 0);
    if (violation <= problem.useful) break;
    Indices moving;
    for (const Index slot : all) {
      if (violations_[slot] >= 0) moving.push_back(slot);
    }
    const double goal = std::max(problem.useful, 0.01 * violation);
    while (sweeps_left > 0 && Cycle(moving, goal, sweeps_left) > goal) continue;
    if (goal == problem.useful) break;
  }

  Vector solution = problem.start;
  double intercept_step = -intercept_gradient / total_weight_;
  for (const Index slot : all) {
    solution[positions_[slot]] = x_[slot];
    intercept_step -= mean_of(slot) * (x_[slot] - start_[slot]);
  }
  if (intercept_ >= 0) solution[intercept_] += intercept_step;
  return solution;
}

void Sweeper::Move(Index slot, double step) {
  floats_->Add(slot, static_cast<float>(step), combined_.data());
  mean_ += coordinates_[slot].sum * step / total_weight_;
  work_ += coordinates_[slot].entries;
}

double Sweeper::Sweep(IndexSpan slots, double ignored) {
  CheckInterrupt();
  double largest = 0;
  for (const Index slot : slots) {
    const Coordinate& c = coordinates_[slot];
    const double gradient = c.gradient + floats_->Dot(slot, combined_.data()) - c.sum * mean_;
    const double value = c.term.Minimizer(c.curvature, c.curvature * x_[slot] - gradient);
    const double violation = std::abs(value - x_[slot]) * (c.curvature + c.term.l2);
    work_ += c.entries;
    largest = std::max(largest, violation);
    violations_[slot] = value == 0 && std::abs(gradient) < 0.98 * c.term.l1 ? -1 : violation;
    if (value == x_[slot] || (violation <= ignored && value != 0)) continue;
    Move(slot, value - x_[slot]);
    x_[slot] = value;
  }
  return largest;
}

double Sweeper::Cycle(IndexSpan slots, double accuracy, Index& sweeps_left) {
  constexpr size_t kDepth = 5;
  Anderson history(kDepth);
  Vector before = Gather(x_, slots);
  double violation = 0;
  while (history.size() < kDepth) {
    violation = Sweep(slots, 0.1 * accuracy);
    if (--sweeps_left == 0 || violation <= accuracy) return violation;
    Vector after = Gather(x_, slots);
    history.Add(after, after - before);
    before = std::move(after);
  }
  Try(slots, history.Extrapolate());
  return violation;
}

void Sweeper::Try(IndexSpan slots, const Vector& values) {
  const Eigen::VectorXf old_combined = combined_;
  const double old_mean = mean_;
  Vector targets(values.size());
  double slope = 0;
  double curvature = 0;
  for (Index k = 0; k < values.size(); ++k) {
    const Coordinate& c = coordinates_[slots[k]];
    const double x = x_[slots[k]];
    targets[k] = std::isfinite(values[k]) ? c.term.OnPieceOf(x, values[k]) : x;
    const double step = targets[k] - x;
    if (step == 0) continue;
    Move(slots[k], step);
    slope += step * (c.gradient + std::copysign(c.term.l1, x) + c.term.l2 * x);
    curvature += c.term.l2 * step * step;
  }
  const Eigen::VectorXf change = combined_ - old_combined;
  const double mean_change = mean_ - old_mean;
  slope += change.cast<double>().dot(old_combined.cast<double>()) -
           total_weight_ * mean_change * old_mean;
  curvature += change.cast<double>().squaredNorm() - total_weight_ * mean_change * mean_change;
  const double best = slope < 0 && curvature > 0 ? -slope / curvature : 0;
  const double length = best > 0.7 ? 1 : best;
  for (Index k = 0; k < values.size(); ++k) {
    double& x = x_[slots[k]];
    x = length == 1 ? targets[k] : x + length * (targets[k] - x);
  }
  if (length == 1) return;
  combined_ = old_combined + static_cast<float>(length) * change;
  mean_ = old_mean + length * mean_change;
}

}  // namespace nadir
