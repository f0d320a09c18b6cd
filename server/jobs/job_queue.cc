#include "server/jobs/job_queue.h"

#include <absl/time/clock.h>

#include "core/types/status.h"
#include "proto/translate.h"

namespace nadir {
namespace {

// Progress is not committed, so its numbers are reserved ahead in blocks.
constexpr int64_t kSequenceBlock = 10'000;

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

// Writes the outcome into the record, and returns the state that follows.
v1::JobState Settle(JobRecord& record, const Outcome& outcome) {
  v1::Job& job = *record.mutable_job();
  if (outcome.summary.ok()) {
    *job.mutable_summary() = *outcome.summary;
    return outcome.summary->status() == v1::SOLVE_STATUS_CANCELLED ? v1::JOB_STATE_CANCELLED
                                                                   : v1::JOB_STATE_SUCCEEDED;
  }
  if (job.cancel_requested()) return v1::JOB_STATE_CANCELLED;
  v1::Error error = ToProto(outcome.summary.status());
  if (outcome.crashed) {
    record.set_crashes(record.crashes() + 1);
    if (record.crashes() < JobQueue::kMostCrashes) return v1::JOB_STATE_QUEUED;
    error.set_message(fmt::format("{}; gave up after {} tries", error.message(), record.crashes()));
  }
  *job.mutable_error() = error;
  return v1::JOB_STATE_FAILED;
}

}  // namespace

absl::Status JobQueue::Recover() {
  const std::lock_guard lock(mutex_);
  NADIR_ASSIGN_OR_RETURN(const std::vector<std::string> running, store_.RunningJobs());
  const auto put_back = [&](JobRecord& record) {
    Enter(record, record.job().cancel_requested() ? v1::JOB_STATE_CANCELLED : v1::JOB_STATE_QUEUED);
  };
  for (const std::string& id : running) NADIR_RETURN_IF_ERROR(Update(id, put_back).status());
  return absl::OkStatus();
}

absl::StatusOr<JobRecord> JobQueue::Add(JobRecord record, const std::string& warm_start,
                                        const v1::Dataset* own_dataset) {
  const std::lock_guard lock(mutex_);
  *record.mutable_job()->mutable_created() = ToProto(absl::Now());
  Enter(record, v1::JOB_STATE_QUEUED);
  NADIR_ASSIGN_OR_RETURN(JobRecord stored, store_.AddJob(record, warm_start, own_dataset));
  if (stored.job().id() == record.job().id()) Announce(stored);
  return stored;
}

absl::StatusOr<v1::Job> JobQueue::Cancel(const std::string& id) {
  const std::lock_guard lock(mutex_);
  NADIR_ASSIGN_OR_RETURN(JobRecord record, store_.GetJob(id));
  if (IsFinal(record.job().state())) return record.job();
  const auto cancel = [&](JobRecord& stored) {
    stored.mutable_job()->set_cancel_requested(true);
    if (stored.job().state() == v1::JOB_STATE_QUEUED) Enter(stored, v1::JOB_STATE_CANCELLED);
  };
  NADIR_ASSIGN_OR_RETURN(record, Update(id, cancel));
  return record.job();
}

absl::StatusOr<std::shared_ptr<const Feed>> JobQueue::Watch(const std::string& id) {
  const std::lock_guard lock(mutex_);
  NADIR_ASSIGN_OR_RETURN(const JobRecord record, store_.GetJob(id));
  return OpenFeed(record);
}

absl::StatusOr<Attempt> JobQueue::Claim(const std::stop_token& stop) {
  const auto start = [&](JobRecord& record) {
    record.mutable_job()->set_attempts(record.job().attempts() + 1);
    *record.mutable_job()->mutable_started() = ToProto(absl::Now());
    Enter(record, v1::JOB_STATE_RUNNING);
  };
  std::unique_lock lock(mutex_);
  absl::StatusOr<std::optional<JobRecord>> claimed = std::nullopt;
  job_queued_.wait(lock, stop, [&] {
    if (!stop.stop_requested()) claimed = store_.UpdateNextJob(start);
    return !claimed.ok() || claimed->has_value();
  });
  NADIR_ASSIGN_OR_RETURN(const std::optional<JobRecord> record, std::move(claimed));
  if (!record) return absl::CancelledError("the server is stopping");
  Announce(*record);
  return Attempt{*record, OpenFeed(*record)};
}

void JobQueue::AddProgress(Attempt& attempt, const v1::Progress& progress) {
  if (attempt.feed->last_sequence() >= attempt.record.reserved_sequence()) {
    absl::StatusOr<JobRecord> record =
        store_.UpdateJob(attempt.record.job().id(), [](JobRecord& stored) {
          stored.set_reserved_sequence(stored.reserved_sequence() + kSequenceBlock);
        });
    if (!record.ok()) return;  // Better no event than a number that may be used again.
    attempt.record = *std::move(record);
  }
  attempt.feed->AddProgress(progress);
}

absl::Status JobQueue::Finish(const Attempt& attempt, const Outcome& outcome) {
  const std::lock_guard lock(mutex_);
  const auto finish = [&](JobRecord& record) { Enter(record, Settle(record, outcome)); };
  return Update(attempt.record.job().id(), finish).status();
}

void JobQueue::Enter(JobRecord& record, v1::JobState state) const {
  v1::Job& job = *record.mutable_job();
  job.set_state(state);
  if (IsFinal(state)) *job.mutable_finished() = ToProto(absl::Now());

  v1::JobEvent event;
  event.set_state(state);
  event.set_sequence(record.reserved_sequence() + 1);
  event.mutable_progress()->set_stage(std::string(Name(FromProto(state))));
  if (const std::shared_ptr<Feed> feed = FindFeed(job.id())) {
    *record.mutable_events() = feed->events();
    event.set_sequence(feed->last_sequence() + 1);
  }
  if (job.has_summary()) {
    *event.mutable_progress() = FinalProgress(job.summary(), record.events().rbegin()->progress());
  }
  record.set_reserved_sequence(event.sequence() +
                               (state == v1::JOB_STATE_RUNNING ? kSequenceBlock : 0));
  *record.add_events() = std::move(event);
}

absl::StatusOr<JobRecord> JobQueue::Update(const std::string& id, JobStore::Change change) {
  absl::StatusOr<JobRecord> record = store_.UpdateJob(id, change);
  if (record.ok()) Announce(*record);
  return record;
}

void JobQueue::Announce(const JobRecord& record) {
  const v1::Job& job = record.job();
  if (const std::shared_ptr<Feed> feed = FindFeed(job.id())) feed->Show(record);
  if (IsFinal(job.state())) feeds_.erase(job.id());
  if (job.state() == v1::JOB_STATE_QUEUED) job_queued_.notify_all();
  const bool stopping = job.state() == v1::JOB_STATE_RUNNING && job.cancel_requested();
  log_(fmt::format("job {} ({}) {}{}{}", job.id(), job.spec().problem(),
                   stopping ? "stopping" : Name(FromProto(job.state())),
                   job.has_error() ? ": " : "", job.error().message()));
}

std::shared_ptr<Feed> JobQueue::FindFeed(const std::string& id) const {
  const auto found = feeds_.find(id);
  return found == feeds_.end() ? nullptr : found->second;
}

std::shared_ptr<Feed> JobQueue::OpenFeed(const JobRecord& record) {
  std::shared_ptr<Feed> feed = FindFeed(record.job().id());
  if (feed != nullptr) return feed;
  feed = std::make_shared<Feed>();
  feed->Show(record);
  if (!IsFinal(record.job().state())) feeds_[record.job().id()] = feed;
  return feed;
}

}  // namespace nadir
