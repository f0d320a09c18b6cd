#include "core/quadratic/sweeper.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/linalg/anderson.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

constexpr double kVisitWork = 20;  // What a visit costs apart from the column's entries.

}  // namespace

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
  // So that solving the block costs less than a sweep.
  const double work = design.Entries(columns_) * (design.IsSparse() ? 0.4 : 0.02);
  capacity_ = std::clamp<Index>(static_cast<Index>(std::sqrt(work)), 64, 1000);
  coordinates_.resize(order.size());
  for (Index slot = 0; slot < std::ssize(order); ++slot) {
    Coordinate& coordinate = coordinates_[slot];
    const double square = floats_->squares[slot];
    const double floor = 1e-6 * square + 1e-10 * std::pow(design.norms()[columns_[slot]], 2);
    coordinate.sum = intercept_ < 0 ? 0 : floats_->sums[slot];
    coordinate.curvature =
        std::max(square - coordinate.sum * coordinate.sum / total_weight_, floor);
    coordinate.work = static_cast<double>(order[slot].first >> 32) + kVisitWork;
  }
}

Vector Sweeper::Minimize(const Subproblem& problem, Index most_sweeps, StiffBlock& block) {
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
  for (Index sweep = 0; sweep < most_sweeps; ++sweep) {
    const Vector before = x_;
    if (!block_slots_.empty()) SolveBlock(problem, block);
    const double ignored = std::max(0.2 * problem.useful, sweep > 0 ? 0.002 * last_violation : 0);
    const double violation = Sweep(slots, most_sweeps > 1 ? ignored : 0);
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
          ConjugateSteps(slots, problem.useful, std::min(kMostConjugateSteps, most_sweeps - sweep));
    }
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

double Sweeper::GradientAt(Index slot) const {
  const Coordinate& c = coordinates_[slot];
  return c.gradient + floats_->Dot(slot, combined_.data()) - c.sum * mean_;
}

void Sweeper::MoveTo(Index slot, double value) {
  if (value != x_[slot]) Move(slot, value - x_[slot]);
  x_[slot] = value;
}

void Sweeper::Move(Index slot, double step) {
  floats_->Add(slot, static_cast<float>(step), combined_.data());
  mean_ += coordinates_[slot].sum * step / total_weight_;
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
