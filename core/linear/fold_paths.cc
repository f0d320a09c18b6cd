#include "core/linear/fold_paths.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "core/linear/checkpoint.h"
#include "core/linear/path.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// A finished fold's array holds its measures, its weight, and 1 if every fit converged.
std::string StateName(int64_t fold) { return fmt::format("checkpoint.fold.{}", fold); }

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

}  // namespace

absl::StatusOr<FoldPaths> SolveFolds(const Spec& spec, const Dataset& dataset,
                                     const Prepared& prepared, const Folds& folds,
                                     std::span<const double> lambdas, const Monitor& monitor,
                                     absl::FunctionRef<void(const SolverState&)> save) {
  std::vector<FoldResult> results(folds.count);
  std::atomic<bool> all_converged = true;
  std::atomic<int64_t> solved = 0;
  const auto total = static_cast<double>(folds.count * std::ssize(lambdas));

  std::mutex mutex;
  SolverState finished;  // Guarded by mutex.
  const auto finish = [&](int64_t fold, bool converged) {
    if (!converged) all_converged = false;
    if (results[fold].measures.size() < lambdas.size() || monitor.StopReason()) return;
    std::vector<double> numbers = results[fold].measures;
    numbers.insert(numbers.end(), {results[fold].weight, converged ? 1.0 : 0.0});
    const std::scoped_lock lock(mutex);
    finished[StateName(fold)] = std::move(numbers);
  };
  std::vector<int64_t> left;
  for (int64_t fold = 0; fold < folds.count; ++fold) {
    const auto saved = monitor.resume() != nullptr ? Saved(monitor.resume()->state, StateName(fold))
                                                   : std::span<const double>();
    if (saved.size() != lambdas.size() + 2) {
      left.push_back(fold);
      continue;
    }
    results[fold] = {saved[lambdas.size()], {saved.begin(), saved.end() - 2}};
    finish(fold, saved.back() != 0);
    solved += std::ssize(lambdas);
  }

  const auto solve_fold = [&](int64_t fold) -> absl::Status {
    const HeldOut held_out(spec, prepared.observations, folds, fold);
    NADIR_ASSIGN_OR_RETURN(const auto instance,
                           Instance::Make(spec, dataset, prepared.observations,
                                          held_out.TrainingWeights(), prepared.check));
    const Composite form = instance->form();
    const Index batch =
        std::max<Index>(2'000'000 / (std::ssize(held_out.rows()) * form.outputs()), 1);
    results[fold].weight = held_out.total_weight();
    std::vector<Point> points;
    const Outcome gravest = Path(spec, form, monitor).Run(lambdas, nullptr, [&](Outcome outcome) {
      points.push_back(std::move(outcome.point));
      if (std::ssize(points) == batch)
        Measure(*instance, held_out, std::exchange(points, {}), results[fold].measures);
      const int64_t count = solved++;
      monitor.Report(
          {.stage = fmt::format("fold {}/{}", count / std::ssize(lambdas) + 1, folds.count),
           .fraction = kMainPathShare + (1 - kMainPathShare) * static_cast<double>(count) / total});
      const std::scoped_lock lock(mutex);
      if (monitor.WantsCheckpoint()) save(finished);
    });
    if (!points.empty() && !monitor.StopReason())
      Measure(*instance, held_out, points, results[fold].measures);
    finish(fold, gravest.ending == Ending::kConverged ||
                     (gravest.ending == Ending::kOutOfIterations && spec.method.epochs));
    return absl::OkStatus();
  };

  // Each thread takes fold after fold, for as long as the solve keeps its core.
  std::vector<absl::Status> statuses(folds.count);
  std::atomic<int64_t> next = 0;
  while (next < std::ssize(left) && !monitor.StopReason()) {
    ForEachPart(monitor.ClaimCores(), [&](int part) {
      while (part < monitor.ClaimCores() && !monitor.StopReason()) {
        const int64_t place = next++;
        if (place >= std::ssize(left)) break;
        statuses[left[place]] = solve_fold(left[place]);
      }
    });
  }
  for (const absl::Status& status : statuses) NADIR_RETURN_IF_ERROR(status);
  return FoldPaths{std::move(results), all_converged};
}

}  // namespace nadir
