// The answer is a lasso's, at the lambda where the constraint just binds. Each step solves one
// lasso. While its support and signs last, the solution moves along a line as lambda changes, and
// that line gives a candidate and the next lambda.
#include <algorithm>

#include "core/algorithms/algorithms.h"
#include "core/direct/pseudo_inverse.h"
#include "core/forms/certifier.h"
#include "core/recovery/algorithms.h"

namespace nadir {
namespace {

// At t times the lambda, the coefficients are end - t slope, and the residual is rest + t turn.
struct Line {
  Vector end;
  Vector slope;
  Vector rest;
  Vector turn;  // Orthogonal to rest.
};

// The line ends at the least-squares fit on the support, and A'turn = lambda sign(x). On a large
// support, the lasso solution is trusted to satisfy that.
Line LineThrough(const Constrained& problem, const Point& lasso, double lambda) {
  constexpr Index kMostSteps = 1000;
  const WeightedMatrix matrix(problem.form.design, lasso.variables, problem.form.loss.weights());
  const Vector residual = problem.Residual(lasso);
  if (!matrix.CanFactor() || (matrix.FavorsIteration() && matrix.FactoringSteps() > kMostSteps)) {
    const Vector slope =
        matrix.SolveIteratively(residual, 10 * kMostSteps).value_or(Vector::Zero(matrix.columns()));
    const Vector turn = matrix.Multiply(slope);
    return {lasso.values + slope, slope, residual - turn, turn};
  }
  PseudoInverse inverse(matrix);
  const Solution fit = inverse.Solve(residual);
  const Block turn = inverse.SolveTransposed(lambda * lasso.values.cwiseSign());
  return {lasso.values + fit.x, inverse.Solve(turn).x, fit.residual, turn};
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
    if (!has_started_) return Start();
    // Least squares settles a tall problem whose constraint has no effect, or cannot be met.
    if (may_factor_ && (is_spent_ || !(all_.IsWide() || all_.FavorsIteration()))) {
      may_factor_ = false;
      Point point = FactoredSolution(problem_);
      if (!is_ball_ || point.values.lpNorm<1>() <= problem_.limit) point_ = std::move(point);
      return {.worth_checking = true, .stalled = is_spent_};
    }
    const Point lasso = SolveLasso();
    const Line line = LineThrough(problem_, lasso, goal_.lambda);
    const double lambda = goal_.lambda;
    Aim(Extrapolate(lasso, line));
    // The next lasso starts on the line, less the coefficients that changed sign.
    const Array guess = line.end - goal_.lambda / lambda * line.slope;
    guess_ = Point::Of(lasso.variables, (guess * lasso.values.array() > 0).select(guess, 0));
    if (!(form_.Objective(guess_, goal_.lambda) < form_.Objective(lasso, goal_.lambda)))
      guess_ = lasso;
    return {.worth_checking = true, .stalled = is_spent_ && !may_factor_};
  }

  Point point() const override { return point_; }

 private:
  static constexpr int64_t kMostLassoSteps = 200;
  // Lambda falls by at most this factor in a step, and stops at this share of the largest.
  static constexpr double kLargestFall = 0.125;
  static constexpr double kLeastLambda = 1e-13;
  static constexpr double kRoughTolerance = 1e-3;

  // The first candidate is 0, unless a warm start is some way down the path.
  StepResult Start() {
    const auto pull = [&](const Point& point) {
      return form_.Gradient(point).head(form_.design.ones()).lpNorm<Eigen::Infinity>();
    };
    above_ = largest_ = pull({});
    guess_ = std::exchange(point_, {});
    goal_ = {kLargestFall * largest_, kRoughTolerance};
    if (!guess_.variables.empty())
      goal_.lambda = std::clamp(pull(guess_), 1e-6 * largest_, largest_);
    has_started_ = true;
    may_factor_ = all_.CanFactor();
    return {.worth_checking = true};
  }

  Point SolveLasso() {
    const auto lasso = MakeWorkingSet(form_, {guess_}, NewtonStyle::kFastest);
    lasso->Begin({&goal_, 1});
    Outcome outcome = Drive(
        *lasso, [&](const Point& point) { return certifier_.Certify(point, goal_.lambda); },
        goal_.tolerance, kMostLassoSteps, monitor_, [](double, std::optional<double>) {});
    CheckInterrupt();
    return std::move(outcome.point);
  }

  // Sets the candidate where the line meets the constraint, and returns its t, or 0 if it never
  // does.
  double Extrapolate(const Point& lasso, const Line& line) {
    const auto& [end, slope, rest, turn] = line;
    const Vector signs = lasso.values.cwiseSign();
    const double limit = problem_.limit;
    double share = is_ball_ ? (signs.dot(end) - limit) / signs.dot(slope)
                            : std::sqrt(limit * limit - rest.squaredNorm()) / turn.norm();
    if (!(share > 0 && std::isfinite(share))) share = 0;
    Vector x = end - share * slope;
    if (is_ball_ && x.lpNorm<1>() > limit) x *= limit / x.lpNorm<1>();
    // Coefficients that vanish at the line's end are left with rounding.
    x = (x.array().abs() > 1e-12 * x.lpNorm<Eigen::Infinity>()).select(x, 0);
    point_ = Point::Of(lasso.variables, x);
    // At the end of a line that fits y exactly the residual has no direction, so t = 1 lends one.
    is_feasible_ = !is_ball_ && !problem_.IsOutOfReach(rest.norm());
    point_.dual = rest + (is_feasible_ && share < 1e-6 ? 1 : share) * turn;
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
    if (share > kLargestFall || is_feasible_)
      goal_.tolerance = std::min(problem_.tolerance / 100, 1e-8);
  }

  const Constrained& problem_;
  Composite form_;
  const Monitor& monitor_;
  bool is_ball_;
  WeightedMatrix all_;
  Certifier certifier_;
  Point point_;
  Point guess_;  // At the lasso solution for goal_.
  Goal goal_;
  double largest_ = 0;  // The lambda at which the lasso gives 0.
  double above_ = 0;
  double below_ = 0;
  bool has_started_ = false;
  bool is_feasible_ = false;  // The last support can meet a basis pursuit's constraint.
  bool may_factor_ = false;
  bool is_spent_ = false;  // No other lambda is worth trying.
};

}  // namespace

std::unique_ptr<Algorithm> MakeHomotopy(const Constrained& problem, Point start,
                                        const Monitor& monitor) {
  return std::make_unique<Homotopy>(problem, std::move(start), monitor);
}

}  // namespace nadir
