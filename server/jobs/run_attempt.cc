#include "server/jobs/run_attempt.h"

#include <algorithm>
#include <chrono>
#include <limits>

#include "core/types/status.h"
#include "proto/translate.h"
#include "server/jobs/fold_spreader.h"
#include "server/log.h"

namespace nadir {
namespace {

// All times are in seconds.
constexpr double kNever = std::numeric_limits<double>::infinity();
// How much longer than the drain a stopping server waits for a file that is being written.
constexpr double kSavingGrace = 20;

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Decides when an attempt is asked to stop, and when it is killed. A kill loses the model, so a
// solver that has one, or is already winding up, gets longer.
class StopPolicy {
 public:
  explicit StopPolicy(const v1::SolverOptions& options)
      : time_limit_(options.has_time_limit() ? options.time_limit() : kNever) {}

  void Note(const Report& report) {
    phase_ = report.phase();
    if (phase_ != Report::LOADING) solve_start_ = std::min(solve_start_, Now());
    has_model_ = has_model_ || report.progress().has_objective();
  }

  Order::Stop Ask(bool cancel_requested) {
    if (stop_ != Order::CONTINUE) return stop_;
    if (Now() - solve_start_ >= time_limit_) stop_ = Order::TIME_LIMIT;
    if (cancel_requested) stop_ = Order::CANCEL;
    if (stop_ != Order::CONTINUE) asked_ = Now();
    return stop_;
  }

  bool ShouldKill() const {
    const bool has_more_to_lose = has_model_ || phase_ == Report::STOPPING;
    return phase_ != Report::SAVING && Now() - asked_ > (has_more_to_lose ? kLongGrace : kGrace);
  }

  absl::Status WhyKilled() const {
    if (stop_ == Order::CANCEL) return absl::CancelledError("the job was cancelled");
    return absl::DeadlineExceededError(fmt::format(
        "spec.solver.time_limit: {} s passed before the solver could give a model; raise the limit",
        time_limit_));
  }

 private:
  static constexpr double kGrace = 0.75;
  static constexpr double kLongGrace = 15;

  const double time_limit_;
  double solve_start_ = kNever;
  double asked_ = kNever;
  Order::Stop stop_ = Order::CONTINUE;
  Report::Phase phase_ = Report::LOADING;
  bool has_model_ = false;
};

AttemptOutcome Interrupted(absl::Status reason) {
  return {std::move(reason), AttemptOutcome::kInterrupted};
}

class Run {
 public:
  Run(const RunContext& context, Worker& worker, Attempt& attempt)
      : context_(context),
        worker_(worker),
        attempt_(attempt),
        model_name_(ModelName(attempt.job())),
        checkpoint_(attempt.claim.checkpoint) {}

  AttemptOutcome Follow(const Admission::Seat& seat, const std::stop_token& stopping) {
    StopPolicy policy(attempt_.job().spec().solver());
    FoldSpreader folds(context_.store, context_.shelf, attempt_.claim.record);
    double drained = kNever;
    for (Order order = FirstOrder();; order.clear_assignment()) {
      if (stopping.stop_requested()) {
        drained = std::min(drained, Now() + absl::ToDoubleSeconds(context_.options.drain));
      }
      order.set_stop(policy.Ask(attempt_.feed->cancel_requested() || attempt_.lost));
      order.set_cores(seat.cores());
      order.set_checkpoint_now(drained != kNever);
      folds.Fill(order);
      const absl::StatusOr<Report> report = worker_.Exchange(order);
      if (absl::IsUnavailable(report.status())) return Interrupted(report.status());
      if (!report.ok()) return {report.status(), AttemptOutcome::kCrashed};
      if (report->has_progress()) context_.queue.AddProgress(attempt_, report->progress());
      if (report->has_checkpoint()) KeepCheckpoint(report->checkpoint());
      if (report->has_model()) {
        return {report->model().summary(), AttemptOutcome::kEnded, report->model().item()};
      }
      if (report->has_error()) return {FromProto(report->error())};
      policy.Note(*report);
      folds.Note(*report);
      if (policy.ShouldKill() && worker_.Kill()) return AfterKill(order.stop(), policy.WhyKilled());
      const bool saving = report->phase() == Report::SAVING || report->saving_checkpoint();
      if (Now() >= drained + (saving ? kSavingGrace : 0) || (attempt_.lost && worker_.Kill())) {
        worker_.Kill();
        return Interrupted(absl::CancelledError("the server has given the job up"));
      }
    }
  }

  // A worker has at most one checkpoint that it has not reported.
  void RemovePartFiles() {
    context_.shelf.Remove(model_name_);
    context_.shelf.Remove(CheckpointName(model_name_, checkpoints_ + 1));
  }

 private:
  Order FirstOrder() const {
    Order order;
    workers::Assignment& assignment = *order.mutable_assignment();
    assignment.set_job(attempt_.job().id());
    *assignment.mutable_spec() = attempt_.job().spec();
    *assignment.mutable_dataset() = attempt_.claim.dataset;
    *assignment.mutable_warm_start() = attempt_.claim.warm_start;
    *assignment.mutable_checkpoint() = attempt_.claim.checkpoint;
    assignment.set_model(model_name_);
    assignment.set_memory(attempt_.claim.record.memory());
    assignment.set_checkpoint_seconds(absl::ToDoubleSeconds(context_.options.checkpoint_every));
    const JobRecord& record = attempt_.claim.record;
    if (record.has_fold()) *assignment.mutable_fold() = record.fold();
    if (context_.queue.shared())
      assignment.set_spread_seconds(absl::ToDoubleSeconds(context_.options.spread_after));
    return order;
  }

  // The job goes on without a checkpoint that cannot be stored.
  void KeepCheckpoint(const workers::SavedModel& saved) {
    ++checkpoints_;
    const absl::Status kept = context_.queue.AddCheckpoint(attempt_, saved.item(), saved.summary());
    if (kept.ok()) {
      checkpoint_ = saved.item();
      return;
    }
    LogWarning("checkpoint_failed", {{"job", attempt_.job().id()}, {"error", kept}});
    if (!absl::IsUnavailable(kept)) context_.store.Discard(saved.item().name()).IgnoreError();
  }

  // At the time limit, the last checkpoint becomes the model.
  AttemptOutcome AfterKill(Order::Stop stop, const absl::Status& reason) {
    if (stop != Order::TIME_LIMIT || checkpoint_.name().empty()) return {reason};
    RemovePartFiles();
    const absl::StatusOr<std::shared_ptr<Model>> model = context_.shelf.LoadModel(checkpoint_);
    if (!model.ok()) return {reason};
    MarkTimeLimit(**model);
    const absl::StatusOr<workers::SavedModel> saved =
        Save(context_.shelf, model_name_, std::move(**model));
    if (!saved.ok()) return {reason};
    return {saved->summary(), AttemptOutcome::kEnded, saved->item()};
  }

  const RunContext& context_;
  Worker& worker_;
  Attempt& attempt_;
  const std::string model_name_;
  Item checkpoint_;      // The last that was stored.
  int checkpoints_ = 0;  // That this attempt has reported.
};

}  // namespace

AttemptOutcome RunAttempt(const RunContext& context, Worker& worker, Attempt& attempt,
                          const Admission::Seat& seat, const std::stop_token& stopping) {
  const absl::StatusOr<Shelf::Pin> dataset = context.shelf.Fetch(attempt.claim.dataset);
  const absl::StatusOr<Shelf::Pin> checkpoint = context.shelf.Fetch(attempt.claim.checkpoint);
  if (absl::IsUnavailable(dataset.status())) return Interrupted(dataset.status());
  if (absl::IsUnavailable(checkpoint.status())) return Interrupted(checkpoint.status());
  if (!dataset.ok()) return {dataset.status()};
  Run run(context, worker, attempt);
  AttemptOutcome outcome = run.Follow(seat, stopping);
  if (!outcome.summary.ok()) run.RemovePartFiles();
  return outcome;
}

}  // namespace nadir
