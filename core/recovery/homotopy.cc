// The answer is a lasso's, at the lambda where the constraint just binds. Each step solves one
// lasso. While its support lasts, the solution at (1 - t) lambda is x + t d, for the least-squares
// fit d of the residual on that support. That line gives a candidate, and the next lambda.
#include <algorithm>

#include "core/algorithms/algorithms.h"
#include "core/direct/pseudo_inverse.h"
#include "core/forms/certifier.h"
#include "core/recovery/algorithms.h"

namespace nadir {
namespace {

// The least-squares fit of least norm.
Solution FitOn(const WeightedMatrix& matrix, const Vector& residual) {
  constexpr Index kMostSteps = 1000;
  if (matrix.CanFactor() && matrix.FactoringSteps() < kMostSteps) {
    return PseudoInverse(matrix).Solve(residual);
  }
  const Vector pulls = matrix.Correlate(residual);
  ConjugateGradient solver(
      [&](const Vector& d) -> Vector { return matrix.Correlate(matrix.Multiply(d)); }, pulls);
  solver.Run(1e-13 * pulls.norm(), kMostSteps);
  return {solver.x(), residual - matrix.Multiply(solver.x())};
}

class Homotopy final : public Algorithm {
 public:
  Homotopy(const Constrained& problem, Point start, const Monitor& monitor)
      : problem_(problem),
        form_(problem.form),
        monitor_(monitor),
        is_ball_(problem.kind == Constrained::Kind::kL1Ball),
        all_(FreeColumns(form_, 0)),
        certifier_(form_),
        point_(std::move(start)) {}

  void Begin(std::span<const Goal> /*goals*/) override {}

  StepResult Step() override {
    if (!lasso_) return Start();
    // Least squares settles a tall problem whose constraint has no effect, or cannot be met.
    if (may_factor_ && (!all_.IsWide() || is_spent_)) {
      may_factor_ = false;
      Point point = FactoredSolution(problem_);
      if (!is_ball_ || point.values.lpNorm<1>() <= problem_.limit) point_ = std::move(point);
      return {.worth_checking = true, .stalled = is_spent_};
    }
    lasso_->Begin({&goal_, 1});
    const Outcome outcome = Drive(
        *lasso_, [&](const Point& point) { return certifier_.Certify(point, goal_.lambda); },
        goal_.tolerance, kMostLassoSteps, monitor_, [](double, std::optional<double>) {});
    CheckInterrupt();
    Aim(Extrapolate(outcome.point));
    return {.worth_checking = true, .stalled = is_spent_ && !may_factor_};
  }

  Point point() const override { return point_; }

 private:
  static constexpr int64_t kMostLassoSteps = 200;
  // Lambda falls by at most this factor in a step, and stops at this share of the largest.
  static constexpr double kLargestFall = 0.25;
  static constexpr double kLeastLambda = 1e-13;
  static constexpr double kRoughTolerance = 1e-3;

  // The first candidate is 0, unless a warm start is some way down the path.
  StepResult Start() {
    const auto pull = [&](const Vector& gradient) {
      return gradient.head(form_.design.ones()).lpNorm<Eigen::Infinity>();
    };
    Vector gradient = form_.Gradient({});
    above_ = largest_ = pull(gradient);
    goal_ = {kLargestFall * largest_, kRoughTolerance};
    if (!point_.variables.empty()) {
      gradient = form_.Gradient(point_);
      goal_.lambda = std::clamp(pull(gradient), 1e-6 * largest_, largest_);
    }
    lasso_ = MakeWorkingSet(form_, {std::exchange(point_, {}), gradient}, NewtonStyle::kFastest);
    may_factor_ = all_.CanFactor();
    return {.worth_checking = true};
  }

  // Sets the candidate where the line meets the constraint, and returns its 1 - t, or 0 if it lies
  // past the line's end.
  double Extrapolate(const Point& lasso) {
    const Vector residual = problem_.Residual(lasso);
    const auto [d, rest] = FitOn({form_.design, lasso.variables, form_.loss.weights()}, residual);
    const Vector fitted = residual - rest;
    const double limit = problem_.limit;
    // The norms along the line are |x|_1 + t sign(x)'d and hypot(|rest|, (1 - t) |fitted|).
    double share =
        is_ball_ ? 1 - (limit - lasso.values.lpNorm<1>()) / lasso.values.cwiseSign().dot(d.col(0))
                 : std::sqrt(limit * limit - rest.squaredNorm()) / fitted.norm();
    if (!(share > 0 && std::isfinite(share))) share = 0;
    Vector x = lasso.values + (1 - share) * d;
    if (is_ball_ && x.lpNorm<1>() > limit) x *= limit / x.lpNorm<1>();
    // Coefficients that vanish at the line's end are left with rounding.
    x = (x.array().abs() > 1e-12 * x.lpNorm<Eigen::Infinity>()).select(x, 0);
    point_ = Point::Of(lasso.variables, x);
    // Near the end of a line that fits y exactly, only the lasso's residual has a direction.
    is_exact_fit_ = !is_ball_ && !problem_.IsOutOfReach(rest.norm());
    point_.dual = is_exact_fit_ && share < 1e-6 ? residual : Vector(rest + share * fitted);
    return share;
  }

  // Newton's step, kept between the lambdas known to be too large and too small.
  void Aim(double share) {
    const double lambda = goal_.lambda;
    const bool was_rough = goal_.tolerance == kRoughTolerance;
    if (!was_rough) (share < 1 ? above_ : below_) = lambda;
    const double next = lambda * std::max(share, kLargestFall);
    goal_.lambda = below_ < next && next < above_ ? next : (below_ + above_) / 2;
    is_spent_ = !(above_ - below_ > 1e-14 * above_ && goal_.lambda > kLeastLambda * largest_);
    if (share > kLargestFall || is_exact_fit_)
      goal_.tolerance = std::min(problem_.tolerance / 100, 1e-8);
  }

  const Constrained& problem_;
  Composite form_;
  const Monitor& monitor_;
  bool is_ball_;
  WeightedMatrix all_;
  Certifier certifier_;
  Point point_;
  std::unique_ptr<Algorithm> lasso_;
  Goal goal_;
  double largest_ = 0;  // The lambda at which the lasso gives 0.
  double above_ = 0;
  double below_ = 0;
  bool is_exact_fit_ = false;
  bool may_factor_ = false;
  bool is_spent_ = false;  // No other lambda is worth trying.
};

}  // namespace

std::unique_ptr<Algorithm> MakeHomotopy(const Constrained& problem, Point start,
                                        const Monitor& monitor) {
  return std::make_unique<Homotopy>(problem, std::move(start), monitor);
}

}  // namespace nadir
