#include "core/tuning/fold_runner.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/api/fold_board.h"
#include "core/driver/path_recorder.h"
#include "core/linalg/parallel.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// To and from FoldNumbers.
std::vector<double> AsNumbers(const FoldPath& path) {
  std::vector<double> numbers = path.result.measures;
  numbers.insert(numbers.end(), {path.result.weight, path.converged ? 1.0 : 0.0});
  return numbers;
}

FoldPath AsFoldPath(const std::vector<double>& numbers) {
  return {{numbers.end()[-2], {numbers.begin(), numbers.end() - 2}}, numbers.back() != 0};
}

// Whether it may be kept for another solve.
bool IsFinished(const FoldPath& path, size_t fits, const Monitor& monitor) {
  return path.result.measures.size() == fits && !monitor.StopReason();
}

// Solves the fold, unless the board gets its result first.
absl::StatusOr<FoldPath> SolveOrReceive(const Spec& spec, SolveFold solve,
                                        const FoldRequest& request) {
  const Monitor& monitor = request.monitor;
  const FoldBoard* board = monitor.hooks().fold_board;
  if (board == nullptr) return solve(request);
  const auto delivered = [&] { return !board->Delivered(request.fold).empty(); };
  if (!delivered()) {
    const SolveHooks hooks{.cancelled = [&] { return monitor.StopReason() || delivered(); },
                           .cores = monitor.hooks().cores};
    auto path =
        solve({request.fold, request.lambdas, Monitor(spec.solver, hooks), request.after_fit});
    if (!delivered()) return path;
  }
  return AsFoldPath(board->Delivered(request.fold));
}

struct FoldPaths {
  std::vector<FoldResult> results;
  bool all_converged = true;
};

absl::StatusOr<FoldPaths> SolveFolds(const Spec& spec, const Folds& folds,
                                     std::span<const double> lambdas, SolveFold solve,
                                     const Monitor& monitor,
                                     absl::FunctionRef<void(const SolverState&)> save) {
  std::atomic<int64_t> solved = 0;
  const auto total = static_cast<double>(folds.count * std::ssize(lambdas));

  std::mutex mutex;  // Guards the next three.
  FoldPaths paths{std::vector<FoldResult>(folds.count)};
  SolverState finished;
  std::map<int64_t, absl::Status> errors;
  const auto keep = [&](int64_t fold, absl::StatusOr<FoldPath> path) {
    const std::scoped_lock lock(mutex);
    if (!path.ok()) return void(errors.emplace(fold, path.status()));
    if (IsFinished(*path, lambdas.size(), monitor))
      SetFoldNumbers(finished, fold, AsNumbers(*path));
    paths.all_converged &= path->converged;
    paths.results[fold] = std::move(path->result);
  };

  FoldBoard::Offer offer{spec, {lambdas.begin(), lambdas.end()}, monitor.Seconds()};
  for (int64_t fold = 0; fold < folds.count; ++fold) {
    const std::vector<double> saved =
        monitor.resume() ? FoldNumbers(monitor.resume()->state, fold) : std::vector<double>();
    if (saved.size() == lambdas.size() + 2) {
      keep(fold, AsFoldPath(saved));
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
    const auto after_fit = [&] {
      --unsolved;
      const int64_t count = solved++;
      monitor.Report(
          {.stage = fmt::format("fold {}/{}", count / std::ssize(lambdas) + 1, folds.count),
           .fraction = kMainPathShare + (1 - kMainPathShare) * static_cast<double>(count) / total});
      const std::scoped_lock lock(mutex);
      if (monitor.WantsCheckpoint()) save(finished);
    };
    keep(fold, SolveOrReceive(spec, solve, {fold, lambdas, monitor, after_fit}));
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

}  // namespace

bool EndedWell(const Spec& spec, Ending ending) {
  return ending == Ending::kConverged || (ending == Ending::kOutOfIterations && spec.method.epochs);
}

absl::Status CrossValidate(const Folds& folds, SolveFold solve, const Monitor& monitor,
                           Model& model, const std::function<void(Model)>& save) {
  std::vector<double> lambdas;
  lambdas.reserve(model.path.size());
  for (const Fit& fit : model.path) lambdas.push_back(fit.lambda);
  const auto checkpoint = [&](const SolverState& finished_folds) {
    Model copy = model;
    copy.state.insert(finished_folds.begin(), finished_folds.end());
    save ? save(std::move(copy)) : SaveCheckpoint(std::move(copy), monitor);
  };
  NADIR_ASSIGN_OR_RETURN(const FoldPaths paths,
                         SolveFolds(model.spec, folds, lambdas, solve, monitor, checkpoint));
  std::vector<std::string>& notes = model.summary.notes;
  if (std::any_of(paths.results.begin(), paths.results.end(), [&](const FoldResult& result) {
        return result.measures.size() < lambdas.size();
      })) {
    model.summary.status = SolveStatus::kLimit;
    if (monitor.StopReason()) Conclude({.ending = Ending::kStopped}, monitor, model);
    notes.push_back(
        fmt::format("Cross-validation did not finish{}, so no {} is chosen.",
                    monitor.StopReason() ? "" : ", as the rows of a fold have no best model",
                    TunedName(model.spec)));
    return absl::OkStatus();
  }
  if (!paths.all_converged)
    notes.emplace_back("Some fits within the folds did not reach the tolerance.");
  const CrossValidation& curve =
      model.cross_validation.emplace(Summarize(model.spec, paths.results));
  model.chosen = ChosenCandidate(model.spec, curve);
  return absl::OkStatus();
}

absl::StatusOr<Model> SolveFoldTask(const Spec& spec, const Folds& folds, SolveFold solve,
                                    const Monitor& monitor) {
  const FoldTask& task = *monitor.hooks().fold_task;
  if (task.fold < 0 || task.fold >= folds.count || task.lambdas.empty())
    return Invalid("fold {} is not one of this problem and data", task.fold);
  // On one thread, as among the other folds, so that it rounds in the same way.
  const SolveHooks hooks{.cancelled = monitor.hooks().cancelled, .cores = [] { return 1; }};
  const Monitor alone(spec.solver, hooks);
  alone.ClaimCores();
  NADIR_ASSIGN_OR_RETURN(const FoldPath path, solve({task.fold, task.lambdas, alone, [] {}}));
  Model model{.summary = {.status = alone.StopReason().value_or(SolveStatus::kFinished)},
              .path = {Fit()}};
  if (IsFinished(path, task.lambdas.size(), alone))
    SetFoldNumbers(model.state, task.fold, AsNumbers(path));
  return model;
}

}  // namespace nadir
