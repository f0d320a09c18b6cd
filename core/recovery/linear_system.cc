// The solution of least norm of A x = y. It is x = A'z, and z is its dual.
#include "core/direct/pseudo_inverse.h"
#include "core/recovery/algorithms.h"

namespace nadir {
namespace {

class DirectSystem final : public Algorithm {
 public:
  explicit DirectSystem(const Constrained& problem) : problem_(problem) {}

  void Begin(std::span<const Goal> /*goals*/) override {}
  StepResult Step() override {
    point_ = FactoredSolution(problem_);
    return {.stalled = true};
  }
  Point point() const override { return point_; }

 private:
  const Constrained& problem_;
  Point point_;
};

// Conjugate gradients on A'A x = A'y from 0, which stay in the span of A's rows and also find the
// least-squares residual of a system without a solution.
class ConjugateGradientSystem final : public Algorithm {
 public:
  explicit ConjugateGradientSystem(const Constrained& problem)
      : problem_(problem),
        matrix_(FreeColumns(problem.form, 0)),
        residual_(problem.y),
        x_(Vector::Zero(matrix_.columns())),
        z_(Vector::Zero(matrix_.rows())),
        x_direction_(x_),
        z_direction_(z_),
        matrix_norm_(Gather(problem.form.design.norms(), matrix_.design_columns()).norm()) {}

  void Begin(std::span<const Goal> /*goals*/) override {}

  StepResult Step() override {
    const Vector descent = matrix_.Correlate(residual_);
    const double size = descent.squaredNorm();
    x_direction_ = descent + size / last_size_ * x_direction_;
    z_direction_ = residual_ + size / last_size_ * z_direction_;
    last_size_ = size;
    const Vector change = matrix_.Multiply(x_direction_);
    const double cosine = descent.norm() / (matrix_norm_ * residual_.norm());
    is_at_least_squares_ = !(cosine > 1e-13);
    const bool is_spent =
        !(cosine > kEpsilon / 100) || residual_.norm() <= kEpsilon * problem_.y.norm();
    if (!is_spent) {
      const double length = size / change.squaredNorm();
      x_ += length * x_direction_;
      z_ += length * z_direction_;
      residual_ -= length * change;
    }
    // The gap is about -2 r'z / |x|^2.
    const bool seems_solved =
        problem_.Violation(residual_.norm()) <= problem_.tolerance &&
        2 * std::abs(residual_.dot(z_)) <= problem_.tolerance * x_.squaredNorm();
    return {x_.squaredNorm() / 2, seems_solved || is_at_least_squares_, is_spent};
  }

  Point point() const override {
    Point point = Point::Of(matrix_.design_columns(), x_);
    point.dual = is_at_least_squares_ && problem_.IsOutOfReach(residual_.norm()) ? residual_ : z_;
    return point;
  }

 private:
  const Constrained& problem_;
  WeightedMatrix matrix_;
  Vector residual_;
  Vector x_;
  Vector z_;
  Vector x_direction_;
  Vector z_direction_;
  double matrix_norm_;
  double last_size_ = kInfinity;
  bool is_at_least_squares_ = false;
};

}  // namespace

Point FactoredSolution(const Constrained& problem) {
  const WeightedMatrix matrix = FreeColumns(problem.form, 0);
  PseudoInverse inverse(matrix);
  const auto [x, residual] = inverse.Solve(problem.y);
  Point point = Point::Of(matrix.design_columns(), x);
  if (problem.kind == Constrained::Kind::kL1Ball || problem.IsOutOfReach(residual.norm())) {
    point.dual = residual;
  } else {
    // A'u is to be the objective's gradient.
    point.dual = inverse.SolveTransposed(
        problem.kind == Constrained::Kind::kLinearSystem ? x : Block(x.cwiseSign()));
  }
  return point;
}

std::unique_ptr<Algorithm> MakeDirectSystem(const Constrained& problem) {
  return std::make_unique<DirectSystem>(problem);
}

std::unique_ptr<Algorithm> MakeConjugateGradientSystem(const Constrained& problem) {
  return std::make_unique<ConjugateGradientSystem>(problem);
}

}  // namespace nadir
