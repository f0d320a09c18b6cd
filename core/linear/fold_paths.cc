#include "core/linear/fold_paths.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/api/fold_board.h"
#include "core/linear/path.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// Adds the measure of each point on the rows held out.
void Measure(const Instance& instance, const HeldOut& held_out, std::span<const Point> points,
             std::vector<double>& measures) {
  const Composite form = instance.form();
  std::vector<const Point*> pointers;
  for (const Point& point : points) pointers.push_back(&point);
  const Block scores = form.Scores(pointers, held_out.rows()).array() + instance.response_center();
  const size_t size = scores.rows() * form.outputs();
  for (size_t b = 0; b < points.size(); ++b) {
    measures.push_back(held_out.Measure({scores.data() + b * size, size}));
  }
}

struct FoldPath {
  FoldResult result;
  bool converged = true;

  // To and from FoldNumbers.
  std::vector<double> Numbers() const {
    std::vector<double> numbers = result.measures;
    numbers.insert(numbers.end(), {result.weight, converged ? 1.0 : 0.0});
    return numbers;
  }
  static FoldPath Of(const std::vector<double>& numbers) {
    return {{numbers.end()[-2], {numbers.begin(), numbers.end() - 2}}, numbers.back() != 0};
  }
};

struct FoldProblem {
  const Spec& spec;
  const Dataset& dataset;
  const Prepared& prepared;
  const Folds& folds;
  std::span<const double> lambdas;

  absl::StatusOr<FoldPath> Solve(int64_t fold, const Monitor& monitor,
                                 absl::FunctionRef<void()> after_lambda) const {
    const HeldOut held_out(spec, prepared.observations, folds, fold);
    NADIR_ASSIGN_OR_RETURN(const auto instance,
                           Instance::Make(spec, dataset, prepared.observations,
                                          held_out.TrainingWeights(), prepared.check));
    const Composite form = instance->form();
    const Index batch =
        std::max<Index>(2'000'000 / (std::ssize(held_out.rows()) * form.outputs()), 1);
    FoldResult result{.weight = held_out.total_weight()};
    std::vector<Point> points;
    const Outcome gravest = Path(spec, form, monitor).Run(lambdas, nullptr, [&](Outcome outcome) {
      points.push_back(std::move(outcome.point));
      if (std::ssize(points) == batch)
        Measure(*instance, held_out, std::exchange(points, {}), result.measures);
      after_lambda();
    });
    if (!points.empty() && !monitor.StopReason())
      Measure(*instance, held_out, points, result.measures);
    return FoldPath{std::move(result),
                    gravest.ending == Ending::kConverged ||
                        (gravest.ending == Ending::kOutOfIterations && spec.method.epochs)};
  }

  // Whether it may be kept for another solve.
  bool IsFinished(const FoldPath& path, const Monitor& monitor) const {
    return path.result.measures.size() == lambdas.size() && !monitor.StopReason();
  }
};

// Solves the fold, unless the board gets its result first.
absl::StatusOr<FoldPath> SolveOrReceive(const FoldProblem& problem, int64_t fold,
                                        const Monitor& monitor,
                                        absl::FunctionRef<void()> after_lambda) {
  const FoldBoard* board = monitor.hooks().fold_board;
  if (board == nullptr) return problem.Solve(fold, monitor, after_lambda);
  const auto delivered = [&] { return !board->Delivered(fold).empty(); };
  if (!delivered()) {
    const SolveHooks hooks{.cancelled = [&] { return monitor.StopReason() || delivered(); },
                           .cores = monitor.hooks().cores};
    auto path = problem.Solve(fold, Monitor(problem.spec.solver, hooks), after_lambda);
    if (!delivered()) return path;
  }
  return FoldPath::Of(board->Delivered(fold));
}

}  // namespace

absl::StatusOr<FoldPaths> SolveFolds(const Spec& spec, const Dataset& dataset,
                                     const Prepared& prepared, const Folds& folds,
                                     std::span<const double> lambdas, const Monitor& monitor,
                                     absl::FunctionRef<void(const SolverState&)> save) {
  const FoldProblem problem{spec, dataset, prepared, folds, lambdas};
  std::atomic<int64_t> solved = 0;
  const auto total = static_cast<double>(folds.count * std::ssize(lambdas));

  std::mutex mutex;  // Guards the next three.
  FoldPaths paths{std::vector<FoldResult>(folds.count)};
  SolverState finished;
  std::map<int64_t, absl::Status> errors;
  const auto keep = [&](int64_t fold, absl::StatusOr<FoldPath> path) {
    const std::scoped_lock lock(mutex);
    if (!path.ok()) return void(errors.emplace(fold, path.status()));
    if (problem.IsFinished(*path, monitor)) SetFoldNumbers(finished, fold, path->Numbers());
    paths.all_converged &= path->converged;
    paths.results[fold] = std::move(path->result);
  };

  FoldBoard::Offer offer{spec, {lambdas.begin(), lambdas.end()}, monitor.Seconds()};
  for (int64_t fold = 0; fold < folds.count; ++fold) {
    const std::vector<double> saved =
        monitor.resume() ? FoldNumbers(monitor.resume()->state, fold) : std::vector<double>();
    if (saved.size() == lambdas.size() + 2) {
      keep(fold, FoldPath::Of(saved));
      solved += std::ssize(lambdas);
    } else {
      offer.wanted.insert(fold);
    }
  }
  std::atomic<int64_t> left = std::ssize(offer.wanted);
  FoldBoard own_board;
  FoldBoard& board = monitor.hooks().fold_board ? *monitor.hooks().fold_board : own_board;
  board.Open(std::move(offer));

  const auto solve_fold = [&](int64_t fold) {
    int64_t unsolved = std::ssize(lambdas);
    const auto after_lambda = [&] {
      --unsolved;
      const int64_t count = solved++;
      monitor.Report(
          {.stage = fmt::format("fold {}/{}", count / std::ssize(lambdas) + 1, folds.count),
           .fraction = kMainPathShare + (1 - kMainPathShare) * static_cast<double>(count) / total});
      const std::scoped_lock lock(mutex);
      if (monitor.WantsCheckpoint()) save(finished);
    };
    keep(fold, SolveOrReceive(problem, fold, monitor, after_lambda));
    solved += unsolved;
  };

  // Each thread takes fold after fold, for as long as the solve keeps its core.
  while (left > 0 && !monitor.StopReason()) {
    ForEachPart(monitor.ClaimCores(), [&](int part) {
      while (part < monitor.ClaimCores() && !monitor.StopReason()) {
        const std::optional<int64_t> fold = board.Take();
        if (!fold) break;
        --left;
        solve_fold(*fold);
      }
    });
  }
  if (!errors.empty()) return errors.begin()->second;
  return paths;
}

absl::StatusOr<Model> SolveFoldTask(const Spec& spec, const Dataset& dataset,
                                    const Prepared& prepared, const FoldTask& task,
                                    const Monitor& monitor) {
  NADIR_ASSIGN_OR_RETURN(const Folds folds, AssignFolds(spec, dataset, prepared.observations));
  if (task.fold < 0 || task.fold >= folds.count || task.lambdas.empty())
    return Invalid("fold {} is not one of this problem and data", task.fold);
  // On one thread, as among the other folds, so that it rounds in the same way.
  const SolveHooks hooks{.cancelled = monitor.hooks().cancelled, .cores = [] { return 1; }};
  const Monitor alone(spec.solver, hooks);
  alone.ClaimCores();
  const FoldProblem problem{spec, dataset, prepared, folds, task.lambdas};
  NADIR_ASSIGN_OR_RETURN(const FoldPath path, problem.Solve(task.fold, alone, [] {}));
  Model model{.summary = {.status = alone.StopReason().value_or(SolveStatus::kFinished)},
              .path = {Fit()}};
  if (problem.IsFinished(path, alone)) SetFoldNumbers(model.state, task.fold, path.Numbers());
  return model;
}

}  // namespace nadir
