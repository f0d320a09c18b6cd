#include "server/jobs/job_life.h"

#include <absl/time/clock.h>

#include "core/types/status.h"
#include "proto/translate.h"

namespace nadir {
namespace {

v1::Progress FinalProgress(const v1::Summary& summary, v1::Progress latest) {
  const SolveStatus status = FromProto(summary).status;
  latest.set_stage(std::string(Name(status)));
  if (status != SolveStatus::kLimit && status != SolveStatus::kCancelled) latest.set_fraction(1);
  latest.set_iteration(summary.iterations());
  latest.set_seconds(summary.solve_seconds());
  latest.set_objective(summary.objective());
  latest.set_gap(summary.gap());
  return latest;
}

// The last checkpoint, if there is one, is the best model there is.
void CancelWithCheckpoint(JobRecord& record) {
  if (!record.checkpoint().empty()) {
    record.set_model(record.checkpoint());
    *record.mutable_job()->mutable_summary() = record.checkpoint_summary();
  }
  Enter(record, v1::JOB_STATE_CANCELLED);
}

}  // namespace

void Enter(JobRecord& record, v1::JobState state) {
  v1::Job& job = *record.mutable_job();
  job.set_state(state);
  if (state == v1::JOB_STATE_RUNNING) *job.mutable_started() = ToProto(absl::Now());
  if (IsFinal(state)) {
    *job.mutable_finished() = ToProto(absl::Now());
    record.clear_warm_start();
    record.clear_checkpoint();
    record.clear_checkpoint_summary();
  }

  v1::JobEvent event;
  event.set_state(state);
  event.set_sequence(record.reserved_sequence() + 1);
  event.mutable_progress()->set_stage(std::string(Name(FromProto(state))));
  if (job.has_summary()) {
    *event.mutable_progress() = FinalProgress(job.summary(), record.events().rbegin()->progress());
  }
  record.set_reserved_sequence(event.sequence() +
                               (state == v1::JOB_STATE_RUNNING ? kSequenceBlock : 0));
  *record.add_events() = std::move(event);
}

void CloseEvents(JobRecord& record, const Events& events) {
  *record.mutable_events() = events;
  record.set_reserved_sequence(events.rbegin()->sequence());
}

void RequestCancel(JobRecord& record) {
  if (IsFinal(record.job().state())) return;
  record.mutable_job()->set_cancel_requested(true);
  if (record.job().state() == v1::JOB_STATE_QUEUED) CancelWithCheckpoint(record);
}

void Settle(JobRecord& record, const AttemptOutcome& outcome) {
  v1::Job& job = *record.mutable_job();
  if (outcome.summary.ok()) {
    *job.mutable_summary() = *outcome.summary;
    record.set_model(outcome.model.name());
    const bool cancelled = outcome.summary->status() == v1::SOLVE_STATUS_CANCELLED;
    return Enter(record, cancelled ? v1::JOB_STATE_CANCELLED : v1::JOB_STATE_SUCCEEDED);
  }
  if (job.cancel_requested()) return CancelWithCheckpoint(record);
  if (outcome.kind == AttemptOutcome::kInterrupted) return Enter(record, v1::JOB_STATE_QUEUED);
  v1::Error error = ToProto(outcome.summary.status());
  if (outcome.kind == AttemptOutcome::kCrashed) {
    record.set_crashes(record.crashes() + 1);
    if (record.crashes() < kMostCrashes) return Enter(record, v1::JOB_STATE_QUEUED);
    error.set_message(fmt::format("{}; gave up after {} tries", error.message(), record.crashes()));
  }
  *job.mutable_error() = error;
  Enter(record, v1::JOB_STATE_FAILED);
}

}  // namespace nadir
