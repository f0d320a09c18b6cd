#include "core/piecewise/newton_system.h"

#include "core/linalg/conjugate_gradient.h"
#include "core/linalg/interrupt.h"
#include "core/piecewise/sampling.h"

namespace nadir {
namespace {

constexpr double kDamping = 1e-13;

}  // namespace

NewtonSystem::NewtonSystem(Submatrix matrix, bool is_ridged, bool is_careful)
    : matrix_(std::move(matrix)) {
  const Index rows = matrix_.rows();
  const Index columns = matrix_.columns();
  by_rows_ = columns > kLargestFactor ? is_ridged || rows < columns
                                      : 5 * columns > (is_careful ? 40 : 6) * rows;
  // The rows' Gram matrix gains nothing from sparsity.
  const double dense_work = std::pow(rows, 2) * static_cast<double>(columns);
  const bool rows_fit =
      rows <= kLargestFactor && (!is_ridged || dense_work <= 1e4 * matrix_.Entries());
  if (by_rows_ ? rows_fit : columns <= kLargestFactor) factor_.emplace(kDamping);
}

Array NewtonSystem::Across(const Array& values) const {
  return by_rows_ ? matrix_.TransposeTimes(values) : matrix_.Times(values);
}

Array NewtonSystem::Back(const Array& values) const {
  return by_rows_ ? matrix_.Times(values) : matrix_.TransposeTimes(values);
}

void NewtonSystem::SetStiffness(const Array& of_rows, const Array& of_columns, const Array& faint) {
  own_ = by_rows_ ? of_rows.inverse() : of_columns;
  Array other = of_rows;
  if (by_rows_) {
    // A free variable is given a little stiffness, which only damps its steps.
    const Array squares = matrix_.norms().square();
    const double weakest = (of_columns > 0).select(of_columns / squares, kInfinity).minCoeff();
    other = (of_columns > 0).select(of_columns, faint.min(1e-2 * weakest * squares)).inverse();
  }
  const bool is_same = other.size() == other_.size() && (other == other_).all();
  other_ = std::move(other);
  if (!factor_) {
    const Block probes = Probes(other_.size());
    // Free variables would swamp the diagonal, and cost only a step each without it.
    Array roots = other_.sqrt();
    if (by_rows_ && (of_columns > 0).any()) roots = (of_columns > 0).select(roots, 0.0);
    diagonal_ = own_ + std::numeric_limits<double>::min();
    for (const auto& probe : probes.colwise()) {
      diagonal_ += Back(roots * probe.array()).square();
    }
    return;
  }
  if (!is_same) {
    gram_ = by_rows_ ? matrix_.RowGram(other_) : matrix_.ColumnGram(other_);
  }
  Block reduced = gram_;
  reduced.diagonal() += own_.matrix();
  diagonal_ = reduced.diagonal();
  factor_->Truncate(0);
  factor_->Append(reduced);
}

Vector NewtonSystem::Precondition(Vector residual) const {
  if (!factor_) return residual.array() / diagonal_;
  factor_->Solve(residual);
  return residual;
}

Vector NewtonSystem::SolveReduced(const Vector& right, double accuracy, bool is_rough) const {
  if (factor_ && is_rough) return Precondition(right);
  // The trace of damping keeps rounding from driving a step along dependent columns.
  const Array own = (own_ > 0).select(own_.max(1e-20 * diagonal_), kEpsilon * diagonal_);
  ConjugateGradient solver(
      [&](const Vector& v) -> Vector { return own * v.array() + Back(other_ * Across(v)); }, right,
      [&](const Vector& residual) { return Precondition(residual); });
  const Array units = by_rows_ ? Array(diagonal_.sqrt()) : matrix_.norms();
  const auto size = [&] { return (solver.residual().array() / units).matrix().norm(); };
  const double allowed =
      (factor_ ? (by_rows_ ? 1e-13 : accuracy) : std::max(accuracy, is_rough ? 1e-2 : 1e-6)) *
      size();
  for (int left = factor_ ? 10 : 2000; left > 0 && size() > allowed && solver.Step(); --left) {
    CheckInterrupt();
  }
  return solver.x();
}

NewtonSystem::Solution NewtonSystem::Solve(const Array& shifts, const Array& forces,
                                           double accuracy, bool is_rough) const {
  Solution solution;
  if (by_rows_) {
    solution.duals = SolveReduced(Back(other_ * forces) - shifts, accuracy, is_rough);
    solution.variables = other_ * (forces - Across(solution.duals));
    if (factor_ && !is_rough) {
      // That difference cancels where E is small, so the step is refined once.
      const Array duals = Precondition(Back(solution.variables) - shifts - own_ * solution.duals);
      solution.duals += duals;
      solution.variables -= other_ * Across(duals);
    }
  } else {
    solution.variables = SolveReduced(forces + Back(other_ * shifts), accuracy, is_rough);
  }
  solution.scores = matrix_.Times(solution.variables);
  if (!by_rows_) solution.duals = other_ * (solution.scores - shifts);
  return solution;
}

}  // namespace nadir
