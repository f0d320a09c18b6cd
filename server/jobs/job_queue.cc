#include "server/jobs/job_queue.h"

#include <absl/time/clock.h>

#include "core/types/status.h"
#include "proto/translate.h"
#include "server/access/tokens.h"
#include "server/jobs/periodic.h"
#include "server/log.h"

namespace nadir {
namespace {

double Seconds(const google::protobuf::Timestamp& from, const google::protobuf::Timestamp& to) {
  return absl::ToDoubleSeconds(FromProto(to) - FromProto(from));
}

void LogState(const JobRecord& record) {
  const v1::Job& job = record.job();
  const LogField id("job", job.id());
  const LogField owner("owner", OwnerName(record.owner()));
  const LogField attempt("attempt", job.attempts());
  if (record.has_fold()) {
    LogInfo("fold", {{"job", record.parent()},
                     owner,
                     {"fold", record.fold().number() + 1},
                     {"state", Name(FromProto(job.state()))}});
  } else if (IsFinal(job.state())) {
    LogInfo("job_finished",
            {id,
             owner,
             attempt,
             {"state", Name(FromProto(job.state()))},
             {"seconds", job.has_started() ? Seconds(job.started(), job.finished()) : 0.0},
             {"error", job.error().message()}});
  } else if (job.cancel_requested()) {
    LogInfo("job_stopping", {id, owner, attempt});
  } else if (job.state() == v1::JOB_STATE_RUNNING) {
    LogInfo("job_started",
            {id, owner, attempt, {"wait_seconds", Seconds(job.created(), job.started())}});
  } else if (job.attempts() > 0) {
    LogInfo("job_requeued", {id, owner, attempt});
  } else {
    LogInfo("job_queued", {id, owner, {"problem", job.spec().problem()}});
  }
}

const Item* ModelOf(const AttemptOutcome& outcome) {
  return outcome.summary.ok() ? &outcome.model : nullptr;
}

void End(JobRecord& record, const Attempt& attempt, const AttemptOutcome& outcome) {
  CloseEvents(record, attempt.feed->events());
  Settle(record, outcome);
}

void WarnOf(const absl::Status& status) {
  if (!status.ok() && !absl::IsAborted(status)) LogWarning("store_failed", {{"error", status}});
}

}  // namespace

JobQueue::JobQueue(JobStore& store, Options options)
    : store_(store),
      options_(options),
      heart_(Periodically(options.beat, [this](const std::stop_token&) { Beat(); })) {}

absl::Status JobQueue::Recover() {
  using enum JobStore::Attempts;
  const auto put_back = [](JobRecord& record) {
    Settle(record, {absl::UnavailableError("its server has gone"), AttemptOutcome::kInterrupted});
  };
  NADIR_ASSIGN_OR_RETURN(const std::vector<JobRecord> records,
                         store_.Recover(shared() ? kExpired : kAll, put_back));
  for (const JobRecord& record : records) Announce(record);
  return absl::OkStatus();
}

void JobQueue::TendLeases() {
  using Clock = std::chrono::steady_clock;
  if (Clock::now() < write_after_) return;
  write_after_ = Clock::now() + absl::ToChronoNanoseconds(options_.write_every);
  for (const std::shared_ptr<Attempt>& attempt : HeldAttempts()) {
    WarnOf(Renew(*attempt, [](JobRecord&) {}));
  }
  if (!shared()) return;
  // After an outage every lease may have run out, so the living get time to renew theirs.
  const absl::Status status =
      Clock::now() < recover_after_ ? store_.GetUsage("").status() : Recover();
  if (!status.ok()) recover_after_ = Clock::now() + absl::ToChronoNanoseconds(options_.lease / 2);
  WarnOf(status);
}

void JobQueue::Beat() {
  TendLeases();
  if (!shared()) return;
  for (const auto& [id, feed] : feeds_.All()) {
    const absl::StatusOr<JobRecord> record = store_.GetAnyJob(id);
    if (absl::IsUnavailable(record.status())) return;
    if (record.ok()) feed->Show(*record);
    if (absl::IsNotFound(record.status())) feed->Abandon(record.status());
  }
  WakeOne();
}

absl::StatusOr<JobRecord> JobQueue::Add(JobRecord record, const std::string& warm_start,
                                        const NewDataset* own_dataset, const Quota& quota) {
  *record.mutable_job()->mutable_created() = ToProto(absl::Now());
  Enter(record, v1::JOB_STATE_QUEUED);
  NADIR_ASSIGN_OR_RETURN(JobRecord stored, store_.AddJob(record, warm_start, own_dataset, quota));
  if (stored.job().id() == record.job().id()) Announce(stored);
  return stored;
}

absl::StatusOr<v1::Job> JobQueue::Cancel(const std::string& owner, const std::string& id) {
  NADIR_ASSIGN_OR_RETURN(JobRecord record, store_.GetJob(owner, id));
  if (IsFinal(record.job().state())) return record.job();
  bool changed = false;
  const auto cancel = [&](JobRecord& stored) {
    changed = !IsFinal(stored.job().state());
    RequestCancel(stored);
  };
  NADIR_ASSIGN_OR_RETURN(record, store_.UpdateJob(owner, id, cancel));
  if (changed) Announce(record);
  WakeOne();  // Others may have been held back for it.
  return record.job();
}

// Here and in Claim the feed is opened first, so that it cannot miss a commit.
absl::StatusOr<std::shared_ptr<const Feed>> JobQueue::Watch(const std::string& owner,
                                                            const std::string& id) {
  const std::shared_ptr<Feed> feed = feeds_.Open(id);
  NADIR_ASSIGN_OR_RETURN(const JobRecord record, store_.GetJob(owner, id));
  feed->Show(record);
  return feed;
}

absl::StatusOr<std::shared_ptr<Attempt>> JobQueue::Claim(const ClaimRequest& request,
                                                         const EndedAttempt* ended) {
  const auto attempt = std::make_shared<Attempt>();
  const auto start = [&](JobRecord& record) {
    Enter(record, v1::JOB_STATE_RUNNING);
    attempt->feed = feeds_.Open(record.job().id());
  };
  const auto finish = [&](JobRecord& record) { End(record, *ended->attempt, ended->outcome); };
  JobStore::Ending ending{ended ? ended->attempt->fence() : Fence(), finish,
                          ended ? ModelOf(ended->outcome) : nullptr};
  NADIR_ASSIGN_OR_RETURN(
      auto claim, store_.ClaimJob(request, options_.lease, start, ended ? &ending : nullptr));
  if (ended != nullptr) Announce(ending.result);
  if (!claim) return nullptr;
  attempt->claim = *std::move(claim);
  attempt->reserved_sequence = attempt->claim.record.reserved_sequence();
  Announce(attempt->claim.record);
  if (shared()) WakeOne();  // Nothing says how many jobs other servers have added.
  const std::lock_guard lock(mutex_);
  std::erase_if(attempts_, [](const auto& held) { return held.expired(); });
  attempts_.push_back(attempt);
  return attempt;
}

void JobQueue::AwaitChance(int64_t seen, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  chance_.wait(lock, stop, [&] { return chances_ > seen; });
}

void JobQueue::WakeOne() {
  const std::lock_guard lock(mutex_);
  ++chances_;
  chance_.notify_one();
}

void JobQueue::AddProgress(Attempt& attempt, const v1::Progress& progress) {
  if (attempt.feed->last_sequence() >= attempt.reserved_sequence) {
    const int64_t reserved = attempt.reserved_sequence + kSequenceBlock;
    const auto reserve = [&](JobRecord& record) { record.set_reserved_sequence(reserved); };
    if (!Renew(attempt, reserve).ok()) return;  // Better no event than a number used twice.
    attempt.reserved_sequence = reserved;
  }
  attempt.feed->AddProgress(attempt.job().attempts(), progress);
}

absl::Status JobQueue::AddCheckpoint(Attempt& attempt, const Item& item,
                                     const v1::Summary& summary) {
  const auto replace = [&](JobRecord& record) {
    record.set_checkpoint(item.name());
    *record.mutable_checkpoint_summary() = summary;
  };
  return Renew(attempt, replace, &item);
}

absl::Status JobQueue::Finish(Attempt& attempt, const AttemptOutcome& outcome) {
  const auto finish = [&](JobRecord& record) { End(record, attempt, outcome); };
  NADIR_ASSIGN_OR_RETURN(const JobRecord record,
                         store_.UpdateAttempt(attempt.fence(), {}, finish, ModelOf(outcome)));
  Announce(record);
  return absl::OkStatus();
}

absl::Status JobQueue::Renew(Attempt& attempt, JobStore::Change change, const Item* item) {
  const auto with_events = [&](JobRecord& record) {
    *record.mutable_events() = attempt.feed->events();
    change(record);
  };
  const absl::StatusOr<JobRecord> record =
      store_.UpdateAttempt(attempt.fence(), options_.lease, with_events, item);
  if (record.ok()) attempt.feed->Show(*record);
  if (absl::IsAborted(record.status())) attempt.lost = true;
  return record.status();
}

std::vector<std::shared_ptr<Attempt>> JobQueue::HeldAttempts() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Attempt>> held;
  for (const std::weak_ptr<Attempt>& entry : attempts_) {
    if (std::shared_ptr<Attempt> attempt = entry.lock()) held.push_back(std::move(attempt));
  }
  return held;
}

void JobQueue::Announce(const JobRecord& record) {
  LogState(record);
  if (const std::shared_ptr<Feed> feed = feeds_.Find(record.job().id())) feed->Show(record);
  if (record.job().state() == v1::JOB_STATE_QUEUED) WakeOne();
}

}  // namespace nadir
