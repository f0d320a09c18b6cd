#include "core/linear/path.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/algorithms/algorithm_choice.h"
#include "core/driver/best_point.h"
#include "core/tuning/cross_validation.h"
#include "core/types/catalogue.h"
#include "core/types/online_state.h"

namespace nadir {
namespace {

// The model with every penalised variable held at 0.
Point NullModel(const Spec& spec, const Composite& form, const Monitor& monitor) {
  Point empty = form.EmptyPoint();
  Penalty pinned = form.penalty;
  // Of the losses of y - z, only the square is sure to have its minimum at BestConstant.
  bool is_exact = form.loss.IsQuadratic() || !IsLocationLoss(spec);
  for (Index j = 0; j < form.design.ones(); ++j) {
    if (pinned.IsPenalized(j)) pinned.Pin(j);
    is_exact &= pinned.IsPinned(j) && pinned.At(j, 0).lower == 0;
  }
  if (is_exact) return empty;
  return SolveQuietly(spec, {form.design, form.loss, pinned}, {std::move(empty)}, {0, 1e-10}, 1000,
                      monitor)
      .point;
}

double LargestPull(const Composite& form, const Vector& gradient) {
  const Index width = form.design.columns();
  double pull = 0;
  for (Index k = 0; k < form.outputs(); ++k) {
    pull = std::max(pull, form.penalty.Pulls(gradient.segment(k * width, width)).maxCoeff());
  }
  return pull;
}

}  // namespace

Outcome SolveQuietly(const Spec& spec, const Composite& form, Start start, Goal goal,
                     int64_t max_iterations, const Monitor& monitor) {
  Spec automatic = spec;
  automatic.solver.algorithm.reset();
  const auto algorithm =
      MakeAlgorithm(ChooseAlgorithm(automatic, form), form, std::move(start), {&goal, 1});
  algorithm->Begin({&goal, 1});
  Certifier certifier(form);
  return Drive(
      *algorithm, [&](const Point& point) { return certifier.Certify(point, goal.lambda); },
      goal.tolerance, max_iterations, monitor, [](double, std::optional<double>) {});
}

Path::Path(const Spec& spec, const Composite& form, const Monitor& monitor)
    : spec_(spec),
      form_(form),
      monitor_(monitor),
      name_(ChooseAlgorithm(spec, form)),
      tolerance_(Tolerance(spec)),
      is_wide_(form.design.ones() > (form.loss.weights() > 0).count()) {
  const double l1_share = form.penalty.shape().L1(1, 0);
  if (PenaltyName(spec) == "none" || (l1_share == 0 && !spec.linear.lambda.empty())) {
    start_.point = form.EmptyPoint();
    return;
  }
  start_.point = NullModel(spec, form, monitor);
  start_.gradient = form.Gradient(start_.point);
  double pull = LargestPull(form, start_.gradient);
  if (start_.point.variables != form.EmptyPoint().variables) {
    // Unpenalised columns may leave the others nothing but rounding to explain.
    const double alone = LargestPull(form, form.Gradient(form.EmptyPoint()));
    if (pull < 1e-8 * alone) pull = alone;
  }
  // Where nothing pulls, every lambda gives the same model.
  largest_lambda_ = pull > 0 ? pull / std::max(l1_share, 1e-3) : 1;
}

double Path::DefaultRatio() const { return is_wide_ ? 1e-2 : 1e-4; }

std::vector<double> Path::Lambdas() const {
  if (PenaltyName(spec_) == "none") return {0};
  return LambdaPath(spec_, largest_lambda_, kDefaultLambdas, DefaultRatio());
}

void Path::WarmStart(Point point, double lambda) {
  const bool carries_on = start_.state.contains(kStepCount);
  if (!carries_on && !(form_.Objective(point, lambda) < form_.Objective(start_.point, lambda)))
    return;
  start_ = {.point = std::move(point), .state = std::move(start_.state)};
  is_warm_ = true;
}

void Path::Resume(Position position) {
  start_ = {.point = std::move(position.next.point), .state = std::move(start_.state)};
  position_ = std::move(position);
  is_warm_ = true;
}

// A nonconvex problem follows the default path, so that its local minimum does not depend on which
// lambdas were asked for. A sparse one takes a long way in stages, which keeps its support small.
std::vector<Goal> Path::Waypoints(double from, double to) const {
  std::vector<Goal> goals;
  if (to == 0 || form_.penalty.shape().L1(1, 0) == 0) return goals;
  if (!form_.penalty.IsConvex(to)) {
    const double step = std::pow(DefaultRatio(), 1.0 / (kDefaultLambdas - 1));
    for (int k = 1; k < 3 * kDefaultLambdas && to < from * std::pow(step, 1.5); ++k) {
      const double lambda = largest_lambda_ * std::pow(step, k);
      if (lambda < from * (1 - 1e-9) && lambda > to * (1 + 1e-9))
        goals.push_back({lambda, tolerance_});
    }
  } else if (name_ == "working-set") {
    // A sparse column too many costs little, so fewer and rougher stages serve.
    const bool is_sparse = form_.design.IsSparse();
    const double step = is_wide_ && !is_sparse ? 0.5 : 0.25;
    for (double lambda = from * step; lambda > 1.5 * to && goals.size() < 40; lambda *= step) {
      goals.push_back({lambda, std::max(tolerance_, is_sparse ? 0.3 : 1e-2)});
    }
  }
  return goals;
}

// A default path begins at the null model, where one column is tied: a general algorithm would
// labour over that, or let the column in by rounding.
std::optional<Outcome> Path::SettledStart(std::span<const double> lambdas,
                                          Certifier& certifier) const {
  if (!NamesAlgorithm(spec_) || is_warm_ || lambdas.size() < 2 || lambdas[0] != largest_lambda_)
    return std::nullopt;
  const Certificate certificate = certifier.Certify(start_.point, lambdas[0]);
  if (!certificate.Meets(tolerance_)) return std::nullopt;
  return Outcome{start_.point, certificate, Ending::kConverged};
}

// The waypoints share the iterations of the lambda that they lead to, and show its objective.
Outcome Path::Reach(double lambda, std::span<const Goal>& left, Certifier& certifier,
                    Journal* journal) {
  const int64_t max_iterations = MaxIterations(spec_);
  const std::function<double()> measure_gap = [&] {
    return certifier.Certify(algorithm_->point(), lambda).gap;
  };
  Outcome outcome;
  int64_t iterations = std::exchange(position_.next.iterations, 0);
  for (bool arrived = false; !arrived; left = left.subspan(1)) {
    const Goal& goal = left[0];
    arrived = goal.lambda == lambda;
    if (!arrived && (iterations >= max_iterations || monitor_.StopReason())) continue;
    int64_t count = iterations;
    const auto record = [&](double objective, std::optional<double> gap) {
      ++count;
      if (journal == nullptr) return;
      if (arrived) {
        journal->Record(objective, gap, measure_gap);
      } else {
        const Point point = algorithm_->point();
        const auto penalty = [&](double at) {
          return form_.penalty.Value(point.variables, point.values, at);
        };
        journal->Record(objective - penalty(goal.lambda) + penalty(lambda), std::nullopt);
      }
      // A nonconvex problem that resumed from a waypoint would skip the others.
      if (!save_ || !(arrived || form_.penalty.IsConvex(lambda)) || !monitor_.WantsCheckpoint())
        return;
      Outcome next{.point = algorithm_->point(), .iterations = count};
      next.certificate = certifier.Certify(next.point, lambda);
      save_({position_.solved, position_.gravest, std::move(next)});
    };
    algorithm_->Begin(left);
    outcome = Drive(
        *algorithm_, [&](const Point& point) { return certifier.Certify(point, goal.lambda); },
        goal.tolerance, max_iterations - iterations, monitor_, record,
        spec_.method.epochs ? Wanted::kLast : Wanted::kBest);
    iterations += outcome.iterations;
    if (outcome.ending == Ending::kDiverged && !arrived) {
      outcome.certificate = certifier.Certify(outcome.point, lambda);
      break;
    }
  }
  outcome.iterations = iterations;
  return outcome;
}

Outcome Path::Run(std::span<const double> lambdas, Journal* journal,
                  absl::FunctionRef<void(Outcome)> on_solved) {
  Outcome gravest{.ending = position_.gravest};
  size_t& k = position_.solved;
  if (k == lambdas.size()) return gravest;
  Certifier certifier(form_);
  if (std::optional<Outcome> settled = SettledStart(lambdas, certifier)) {
    on_solved(*std::move(settled));
    ++k;
  }
  std::vector<Goal> goals;
  double from = is_warm_ ? lambdas[k] : largest_lambda_;
  for (const double lambda : lambdas.subspan(k)) {
    for (const Goal& goal : Waypoints(from, lambda)) goals.push_back(goal);
    goals.push_back({lambda, tolerance_});
    from = std::min(from, lambda);
  }
  start_.method = spec_.method;
  start_.seed = spec_.solver.seed.value_or(0);
  Point before = start_.point;
  algorithm_ = MakeAlgorithm(name_, form_, std::move(start_), goals);

  std::span<const Goal> left = goals;
  for (; k < lambdas.size() && gravest.ending < Ending::kDiverged; ++k) {
    if (journal != nullptr) journal->SetPlace(spec_, "lambda", k, lambdas.size());
    Outcome outcome = Reach(lambdas[k], left, certifier, journal);
    // Momentum and splitting methods may be cut short on a swing above where they began.
    if (!outcome.IsSettled() && !spec_.method.epochs) {
      const auto certify = [&](const Point& point) { return certifier.Certify(point, lambdas[k]); };
      KeepIfLower(before, form_.Objective(before, lambdas[k]), certify, tolerance_, outcome);
    }
    before = outcome.point;
    if (outcome.ending > gravest.ending) gravest = {{}, outcome.certificate, outcome.ending};
    position_.gravest = gravest.ending;
    if (k == 0 || outcome.iterations > 0 || outcome.ending != Ending::kStopped)
      on_solved(std::move(outcome));
  }
  start_.state = algorithm_->state();
  algorithm_.reset();
  return gravest;
}

}  // namespace nadir
