// The store's calls for servers: claims, leases, fenced writes and tasks.
#include "core/types/status.h"
#include "server/store/ledger.h"
#include "server/store/shelf.h"

namespace nadir {
namespace {

// The job whose turn it is, locked, or none.
absl::StatusOr<std::vector<JobRecord>> NextJob(Ledger& ledger, const ClaimRequest& request) {
  if (request.task) {
    return ledger.Jobs(
        "SELECT record FROM jobs WHERE state = 1 AND memory <= $1 AND length(parent) > 0 "
        "ORDER BY priority DESC, number LIMIT 1 FOR UPDATE SKIP LOCKED",
        {request.most_memory});
  }
  if (request.overdue) {
    auto oldest = ledger.Jobs(
        "SELECT record FROM jobs WHERE state = 1 AND stamp <= now_ms() - $1 AND memory <= $2 "
        "AND length(parent) = 0 ORDER BY stamp, number LIMIT 1 FOR UPDATE SKIP LOCKED",
        {absl::ToInt64Milliseconds(*request.overdue), request.most_memory});
    if (!oldest.ok() || !oldest->empty()) return oldest;
  }
  return ledger.Jobs(
      "SELECT record FROM jobs WHERE state = 1 AND memory <= $1 AND length(parent) = 0 "
      "ORDER BY priority DESC, number LIMIT 1 FOR UPDATE SKIP LOCKED",
      {request.most_memory});
}

absl::StatusOr<JobRecord> LockAttempt(Ledger& ledger, const Fence& fence) {
  absl::StatusOr<JobRecord> record = ledger.LockJob(fence.job);
  const bool ended = record.ok() ? record->job().state() != v1::JOB_STATE_RUNNING ||
                                       record->job().attempts() != fence.attempt
                                 : absl::IsNotFound(record.status());
  if (!ended) return record;
  return absl::AbortedError(
      fmt::format("attempt {} of job {} has lost its lease", fence.attempt, fence.job));
}

absl::StatusOr<JobRecord> UpdateFenced(Ledger& ledger, const Fence& fence, absl::Duration lease,
                                       JobStore::Change change, const Item* item) {
  NADIR_ASSIGN_OR_RETURN(JobRecord record, LockAttempt(ledger, fence));
  const auto names_item = [&] {
    return item != nullptr &&
           (record.model() == item->name() || record.checkpoint() == item->name());
  };
  const bool had_it = names_item();  // After a commit that was in doubt.
  NADIR_RETURN_IF_ERROR(ledger.UpdateJob(record, change, lease));
  if (names_item() && !had_it) NADIR_RETURN_IF_ERROR(ledger.InsertItem(record.owner(), *item));
  return record;
}

}  // namespace

absl::StatusOr<Usage> JobStore::GetUsage(const std::string& owner) {
  std::optional<Usage> usage;
  NADIR_RETURN_IF_ERROR(Read([&](Ledger& ledger) -> absl::Status {
    NADIR_ASSIGN_OR_RETURN(usage, ledger.ReadUsage("SELECT bytes, queued, running, succeeded, "
                                                   "failed, cancelled FROM owners WHERE owner = $1",
                                                   {owner}));
    return absl::OkStatus();
  }));
  return usage.value_or(Usage());
}

absl::StatusOr<Usage> JobStore::GetTotalUsage() {
  std::optional<Usage> usage;
  NADIR_RETURN_IF_ERROR(Read([&](Ledger& ledger) -> absl::Status {
    NADIR_ASSIGN_OR_RETURN(
        usage,
        ledger.ReadUsage("SELECT CAST(sum(bytes) AS BIGINT), CAST(sum(queued) AS BIGINT), "
                         "CAST(sum(running) AS BIGINT), CAST(sum(succeeded) AS BIGINT), "
                         "CAST(sum(failed) AS BIGINT), CAST(sum(cancelled) AS BIGINT) FROM owners",
                         {}));
    return absl::OkStatus();
  }));
  return usage.value_or(Usage());
}

absl::StatusOr<JobRecord> JobStore::GetAnyJob(const std::string& id) {
  absl::StatusOr<JobRecord> record;
  NADIR_RETURN_IF_ERROR(
      Read([&](Ledger& ledger) { return (record = ledger.GetJob(id)).status(); }));
  return record;
}

absl::StatusOr<Item> JobStore::GetItem(const std::string& name) {
  absl::StatusOr<Item> item;
  NADIR_RETURN_IF_ERROR(
      Read([&](Ledger& ledger) { return (item = ledger.GetItem(name)).status(); }));
  return item;
}

absl::StatusOr<std::optional<ClaimedJob>> JobStore::ClaimJob(const ClaimRequest& request,
                                                             absl::Duration lease, Change start,
                                                             Ending* ending) {
  if (ending != nullptr && ending->item != nullptr)
    NADIR_RETURN_IF_ERROR(shelf_.Publish(*ending->item));
  const auto run = [&](JobRecord& record) {
    record.mutable_job()->set_state(v1::JOB_STATE_RUNNING);
    record.mutable_job()->set_attempts(record.job().attempts() + 1);
    start(record);
  };
  std::optional<ClaimedJob> claim;
  const auto take = [&](Ledger& ledger) -> absl::Status {
    claim.reset();
    if (ending != nullptr) {
      NADIR_ASSIGN_OR_RETURN(ending->result,
                             UpdateFenced(ledger, ending->fence, {}, ending->change, ending->item));
    }
    NADIR_ASSIGN_OR_RETURN(std::vector<JobRecord> next, NextJob(ledger, request));
    if (next.empty() || (request.admit && !request.admit(next[0]))) return absl::OkStatus();
    JobRecord& record = claim.emplace(ClaimedJob{std::move(next[0])}).record;
    NADIR_ASSIGN_OR_RETURN(claim->dataset, ledger.GetItem(DatasetName(record.job().dataset())));
    NADIR_ASSIGN_OR_RETURN(claim->warm_start, ledger.GetItem(record.warm_start()));
    NADIR_ASSIGN_OR_RETURN(claim->checkpoint, ledger.GetItem(record.checkpoint()));
    return ledger.UpdateJob(record, run, lease);
  };
  // On a full disk the queue waits, or its models would use up the room that deleting needs.
  NADIR_RETURN_IF_ERROR(Write(take, /*new_work=*/true));
  return claim;
}

absl::StatusOr<JobRecord> JobStore::UpdateAttempt(const Fence& fence, absl::Duration lease,
                                                  Change change, const Item* item) {
  if (item != nullptr) NADIR_RETURN_IF_ERROR(shelf_.Publish(*item));
  absl::StatusOr<JobRecord> record;
  NADIR_RETURN_IF_ERROR(Write([&](Ledger& ledger) {
    return (record = UpdateFenced(ledger, fence, lease, change, item)).status();
  }));
  return record;
}

absl::StatusOr<std::vector<JobRecord>> JobStore::Recover(Attempts which, Change put_back) {
  std::vector<JobRecord> records;
  NADIR_RETURN_IF_ERROR(Write([&](Ledger& ledger) -> absl::Status {
    // Tasks come before their job, whose end would delete them.
    NADIR_ASSIGN_OR_RETURN(
        records, ledger.Jobs("SELECT record FROM jobs WHERE state = 2 AND stamp - now_ms() <= $1 "
                             "ORDER BY length(parent) DESC FOR UPDATE SKIP LOCKED",
                             {which == Attempts::kAll ? kUnlimited : 0}));
    for (JobRecord& record : records) NADIR_RETURN_IF_ERROR(ledger.UpdateJob(record, put_back));
    return absl::OkStatus();
  }));
  return records;
}

absl::Status JobStore::AddTasks(const Fence& fence, const std::vector<JobRecord>& tasks) {
  const auto add = [&](Ledger& ledger) -> absl::Status {
    NADIR_ASSIGN_OR_RETURN(const JobRecord parent, LockAttempt(ledger, fence));
    for (JobRecord task : tasks) {
      task.set_owner(parent.owner());
      task.set_parent(fence.job);
      task.set_identity(fmt::format("task:{}:{}", fence.job, task.identity()));
      task.mutable_job()->set_dataset(parent.job().dataset());
      NADIR_ASSIGN_OR_RETURN(const auto earlier, ledger.FindIdentity(task));
      if (!earlier) NADIR_RETURN_IF_ERROR(ledger.InsertJob(task));
    }
    return absl::OkStatus();
  };
  return Write(add, /*new_work=*/true);
}

absl::Status JobStore::DropTasks(const Fence& fence, const std::vector<std::string>& tasks) {
  return Write([&](Ledger& ledger) -> absl::Status {
    NADIR_RETURN_IF_ERROR(LockAttempt(ledger, fence).status());
    for (const std::string& id : tasks) {
      NADIR_ASSIGN_OR_RETURN(
          const std::vector<JobRecord> found,
          ledger.Jobs("SELECT record FROM jobs WHERE id = $1 AND parent = $2 FOR UPDATE",
                      {id, fence.job}));
      for (const JobRecord& task : found) NADIR_RETURN_IF_ERROR(ledger.EraseJob(task));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<JobRecord>> JobStore::ListTasks(const std::string& job) {
  absl::StatusOr<std::vector<JobRecord>> tasks;
  NADIR_RETURN_IF_ERROR(Read([&](Ledger& ledger) {
    tasks = ledger.Jobs("SELECT record FROM jobs WHERE parent = $1 AND length(parent) > 0", {job});
    return tasks.status();
  }));
  return tasks;
}

absl::Status JobStore::Discard(const std::string& name) {
  const absl::StatusOr<Item> item = GetItem(name);
  if (item.ok() || !absl::IsNotFound(item.status())) return item.status();
  shelf_.Remove(name);
  return absl::OkStatus();
}

}  // namespace nadir
