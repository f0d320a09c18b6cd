#include "core/quadratic/sweeper.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/linalg/anderson.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

constexpr Index kMostSweeps = 1000;

Index PositionOf(Index column, IndexSpan columns) {
  const auto found = std::find(columns.begin(), columns.end(), column);
  return found != columns.end() ? found - columns.begin() : -1;
}

}  // namespace

Sweeper::Sweeper(const Design& design, const Vector& weights, IndexSpan columns)
    : design_(design),
      intercept_(PositionOf(design.ones(), columns)),
      positions_(SweepOrder(design, columns)),
      columns_(design, weights, columns, positions_, intercept_ >= 0) {
  // So that solving the block costs less than a sweep.
  const double work = design.Entries(columns_.columns()) * (design.IsSparse() ? 0.4 : 0.02);
  capacity_ = std::clamp<Index>(static_cast<Index>(std::sqrt(work)), 64, 1000);
  coordinates_.reserve(positions_.size());
  for (Index slot = 0; slot < std::ssize(positions_); ++slot) {
    coordinates_.push_back({.curvature = columns_.Curvature(slot),
                            .sum = columns_.Sum(slot),
                            .work = columns_.Work(slot)});
  }
}

Vector Sweeper::Minimize(const Subproblem& problem, StiffBlock& block) {
  const Indices all = Consecutive(std::ssize(positions_));
  const double intercept_gradient = intercept_ < 0 ? 0 : problem.gradient[intercept_];
  for (const Index slot : all) {
    coordinates_[slot].term = problem.terms[positions_[slot]];
    coordinates_[slot].gradient =
        problem.gradient[positions_[slot]] - columns_.Mean(slot) * intercept_gradient;
  }
  x_ = start_ = Gather(problem.start, positions_);
  violations_.setZero(x_.size());
  combined_.setZero(design_.rows());
  mean_ = work_ = 0;
  if (problem.guess.size() > 0) Try(all, Gather(problem.guess, positions_));

  block_slots_.clear();
  if (block.is_needed) UpdateBlock(problem, kInfinity, block);

  constexpr size_t kDepth = 5;
  constexpr double kSlowCycle = 0.25;
  constexpr Index kMostConjugateSteps = 200;
  Anderson history(kDepth);
  Indices slots = all;
  double last_violation = kInfinity;
  double cycle_violation = kInfinity;
  bool is_slow = false;
  for (Index sweep = 0; sweep < kMostSweeps; ++sweep) {
    const Vector before = x_;
    if (!block_slots_.empty()) SolveBlock(problem, block);
    const double ignored = std::max(0.2 * problem.useful, sweep > 0 ? 0.002 * last_violation : 0);
    const double violation = Sweep(slots, ignored);
    if (violation <= problem.useful) break;
    history.Add(x_, x_ - before);
    if (sweep > 2 && violation > 0.6 * last_violation) UpdateBlock(problem, violation, block);
    last_violation = violation;
    // Variables well within their L1 weights are seldom looked at.
    slots = all;
    if (sweep % 8 != 7) std::erase_if(slots, [&](Index slot) { return violations_[slot] < 0; });
    if (history.size() < kDepth) continue;
    Try(all, history.Extrapolate());
    history.Clear();
    // The block cures slowness among a few variables; this is for slowness among many.
    const bool is_widespread =
        8 * (violations_.array() > 0.1 * violation).count() > std::ssize(slots);
    is_slow |= violation > kSlowCycle * std::exchange(cycle_violation, violation) && is_widespread;
    if (is_slow) {
      sweep +=
          ConjugateSteps(slots, problem.useful, std::min(kMostConjugateSteps, kMostSweeps - sweep));
    }
  }

  Vector solution = problem.start;
  double intercept_step = -intercept_gradient / columns_.total_weight();
  for (const Index slot : all) {
    solution[positions_[slot]] = x_[slot];
    intercept_step -= columns_.Mean(slot) * (x_[slot] - start_[slot]);
  }
  if (intercept_ >= 0) solution[intercept_] += intercept_step;
  return solution;
}

double Sweeper::GradientAt(Index slot) const {
  const Coordinate& c = coordinates_[slot];
  return c.gradient + columns_.floats().Dot(slot, combined_.data()) - c.sum * mean_;
}

void Sweeper::MoveTo(Index slot, double value) {
  if (value != x_[slot]) Move(slot, value - x_[slot]);
  x_[slot] = value;
}

void Sweeper::Move(Index slot, double step) {
  columns_.floats().Add(slot, static_cast<float>(step), combined_.data());
  mean_ += coordinates_[slot].sum * step / columns_.total_weight();
  work_ += coordinates_[slot].work;
}

double Sweeper::Sweep(IndexSpan slots, double ignored) {
  CheckInterrupt();
  double largest = 0;
  for (const Index slot : slots) {
    const Coordinate& c = coordinates_[slot];
    const double gradient = GradientAt(slot);
    work_ += c.work;
    const double value = c.term.Minimizer(c.curvature, c.curvature * x_[slot] - gradient);
    const double violation = std::abs(value - x_[slot]) * (c.curvature + c.term.l2);
    largest = std::max(largest, violation);
    violations_[slot] = value == 0 && std::abs(gradient) < 0.95 * c.term.l1 ? -1 : violation;
    if (violation > ignored || !c.term.IsSmoothAt(value)) MoveTo(slot, value);
  }
  return largest;
}

void Sweeper::UpdateBlock(const Subproblem& problem, double violation, StiffBlock& block) {
  Indices slow;
  std::unordered_map<Index, Index> slots;  // Of the block's variables; -1 for one that is gone.
  Indices& variables = *block.variables;
  for (const Index variable : variables) slots[variable] = -1;
  for (Index slot = 0; slot < x_.size(); ++slot) {
    if (x_[slot] == 0) continue;
    if (const auto found = slots.find(problem.variables[positions_[slot]]); found != slots.end()) {
      found->second = slot;
    } else if (violations_[slot] > 0.2 * violation) {
      slow.push_back(slot);
    }
  }
  if (std::ssize(slow) > std::min(capacity_ / 4, x_.size() / 8)) return;
  block_slots_.clear();
  for (const Index variable : variables) {
    if (slots[variable] >= 0) block_slots_.push_back(slots[variable]);
  }
  if (std::ssize(block_slots_) + std::ssize(slow) > capacity_) {
    block_slots_.erase(block_slots_.begin(), block_slots_.end() - 2 * capacity_ / 3);
  }
  block_slots_.insert(block_slots_.end(), slow.begin(), slow.end());
  variables.clear();
  for (const Index slot : block_slots_) variables.push_back(problem.variables[positions_[slot]]);
  block.is_needed = true;
}

// The intercept takes part, with a gradient of 0.
void Sweeper::SolveBlock(const Subproblem& problem, StiffBlock& block) {
  const Index first = intercept_ < 0 ? 0 : 1;
  Indices variables(first, problem.variables[std::max<Index>(intercept_, 0)]);
  std::vector<Term> terms(first);
  Vector start = Vector::Zero(first + std::ssize(block_slots_));
  Vector gradient = start;
  for (const Index slot : block_slots_) {
    start[std::ssize(terms)] = x_[slot];
    gradient[std::ssize(terms)] = GradientAt(slot);
    terms.push_back(coordinates_[slot].term);
    variables.push_back(problem.variables[positions_[slot]]);
  }
  const double accuracy = 0.5 * problem.useful;
  const Vector found =
      block.model->Minimize({variables, start, gradient, terms, accuracy, accuracy, {}});
  for (Index k = first; k < found.size(); ++k) MoveTo(block_slots_[k - first], found[k]);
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
           columns_.total_weight() * mean_change * old_mean;
  curvature +=
      change.cast<double>().squaredNorm() - columns_.total_weight() * mean_change * mean_change;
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
