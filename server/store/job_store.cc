// The store's calls for users, and what they share with those for servers.
#include "server/store/job_store.h"

#include "core/types/status.h"
#include "proto/translate.h"
#include "proto/wire.h"
#include "server/access/limits.h"
#include "server/store/ledger.h"
#include "server/store/shelf.h"

namespace nadir {
namespace {

absl::StatusOr<JobRecord> OwnedBy(const std::string& owner, absl::StatusOr<JobRecord> record) {
  if (!record.ok() || (record->owner() == owner && record->parent().empty())) return record;
  return NoSuch("job", record->job().id());
}

// Passes on a page of about kChunkBytes at most, from a query for numbers and records that takes
// the owner, `before` and a limit. Returns the next page's `before`, if any.
absl::StatusOr<std::string> List(Sql& sql, std::string_view query, const std::string& owner,
                                 PageRequest page,
                                 absl::FunctionRef<absl::Status(std::string_view)> add) {
  int64_t last_number = 0;
  size_t bytes = 0;
  bool more = false;
  const absl::Status status =
      sql.Each(query, {owner, page.before, int64_t{page.size} + 1}, [&](const Sql::Row& row) {
        more = page.size-- == 0 || bytes >= kChunkBytes;
        if (more) return absl::CancelledError();
        last_number = row.Number(0);
        bytes += row.Bytes(1).size();
        return add(row.Bytes(1));
      });
  if (more) return std::to_string(last_number);
  NADIR_RETURN_IF_ERROR(status);
  return "";
}

absl::Status EraseWithOwnDataset(Ledger& ledger, const JobRecord& record) {
  NADIR_RETURN_IF_ERROR(ledger.LockOwner(record.owner()).status());
  NADIR_RETURN_IF_ERROR(ledger.EraseJob(record));
  NADIR_ASSIGN_OR_RETURN(
      const auto unused,
      ledger.sql().Bytes("SELECT id FROM datasets WHERE id = $1 AND temporary = 1 AND "
                         "NOT EXISTS (SELECT 1 FROM jobs WHERE dataset = $1)",
                         {record.job().dataset()}));
  return unused ? ledger.EraseDataset(record.owner(), *unused) : absl::OkStatus();
}

// Erases one dataset that is past its age, and returns whether there was one.
absl::StatusOr<bool> ExpireDataset(Ledger& ledger, int64_t age_ms) {
  const std::string stale =
      " FROM datasets WHERE temporary = 0 AND stamp <= now_ms() - $1 AND "
      "NOT EXISTS (SELECT 1 FROM jobs WHERE dataset = datasets.id)";
  NADIR_ASSIGN_OR_RETURN(const auto owner,
                         ledger.sql().Bytes("SELECT owner" + stale + " LIMIT 1", {age_ms}));
  if (!owner) return false;
  NADIR_RETURN_IF_ERROR(ledger.LockOwner(*owner).status());
  NADIR_ASSIGN_OR_RETURN(
      const auto id,
      ledger.sql().Bytes("SELECT id" + stale + " AND owner = $2 ORDER BY stamp LIMIT 1",
                         {age_ms, *owner}));
  if (id) NADIR_RETURN_IF_ERROR(ledger.EraseDataset(*owner, *id));
  return true;
}

}  // namespace

absl::Status Quota::Check(const Usage& usage, int64_t more_bytes, int64_t more_jobs) const {
  if (more_jobs > 0 && more_jobs > queued_jobs - usage.queued) {
    return OverQuota(fmt::format("you have {} queued jobs", usage.queued),
                     std::to_string(queued_jobs), "--max-queued", "wait for some, or cancel them");
  }
  if (more_bytes <= bytes - usage.bytes) return absl::OkStatus();
  return OverQuota(fmt::format("this takes {} beside your {} stored", SizeText(more_bytes),
                               SizeText(usage.bytes)),
                   SizeText(bytes), "--max-stored", "delete jobs or datasets");
}

JobStore::JobStore(std::unique_ptr<Database> database, Shelf& shelf)
    : database_(std::move(database)), shelf_(shelf) {}

JobStore::~JobStore() = default;

absl::Status JobStore::Read(Body body) {
  return database_->Read([&](Sql& sql) {
    Ledger ledger(sql);
    return body(ledger);
  });
}

absl::Status JobStore::Write(Body body, bool new_work) {
  using enum Database::Purpose;
  std::vector<std::string> released;
  NADIR_RETURN_IF_ERROR(database_->Write(new_work ? kNewWork : kUpkeep, [&](Sql& sql) {
    Ledger ledger(sql);
    NADIR_RETURN_IF_ERROR(body(ledger));
    released = ledger.released();
    return ledger.Close();
  }));
  for (const std::string& name : released) shelf_.Remove(name);
  return absl::OkStatus();
}

// Data whose commit is in doubt stays on the shelf, until a sweep finds that nothing refers to it.
absl::Status JobStore::WriteWith(const NewDataset* dataset, Body body) {
  if (dataset != nullptr) NADIR_RETURN_IF_ERROR(shelf_.Publish(dataset->data->item()));
  absl::Status status = Write(body, /*new_work=*/true);
  if (dataset != nullptr && absl::IsUnavailable(status)) dataset->data->Keep();
  return status;
}

absl::StatusOr<JobRecord> JobStore::AddJob(const JobRecord& record, const std::string& warm_start,
                                           const NewDataset* own_dataset, const Quota& quota) {
  const std::string& owner = record.owner();
  const v1::Job& job = record.job();
  Item warm;
  if (!warm_start.empty()) warm = InnerItem(WarmStartName(job.id()), warm_start);
  const int64_t bytes = static_cast<int64_t>(job.spec().ByteSizeLong()) + warm.bytes() +
                        (own_dataset ? own_dataset->data->item().bytes() : 0);
  JobRecord stored;
  NADIR_RETURN_IF_ERROR(WriteWith(own_dataset, [&](Ledger& ledger) -> absl::Status {
    NADIR_ASSIGN_OR_RETURN(const Usage usage, ledger.LockOwner(owner));
    NADIR_ASSIGN_OR_RETURN(const std::optional<JobRecord> earlier, ledger.FindIdentity(record));
    stored = earlier ? *earlier : record;
    if (earlier) return absl::OkStatus();
    NADIR_RETURN_IF_ERROR(quota.Check(usage, bytes, 1));
    if (own_dataset != nullptr) {
      NADIR_RETURN_IF_ERROR(
          ledger.InsertDataset(owner, own_dataset->info, own_dataset->data->item()));
    } else {
      NADIR_RETURN_IF_ERROR(ledger.GetDataset(owner, job.dataset()).status());
      NADIR_RETURN_IF_ERROR(ledger.TouchDataset(job.dataset()));
    }
    stored.set_warm_start(warm.name());
    if (!warm_start.empty()) NADIR_RETURN_IF_ERROR(ledger.InsertItem(owner, warm));
    return ledger.InsertJob(stored);
  }));
  if (own_dataset != nullptr && stored.job().id() == job.id()) own_dataset->data->Keep();
  return stored;
}

absl::StatusOr<JobRecord> JobStore::GetJob(const std::string& owner, const std::string& id) {
  return OwnedBy(owner, GetAnyJob(id));
}

absl::StatusOr<JobRecord> JobStore::UpdateJob(const std::string& owner, const std::string& id,
                                              Change change) {
  JobRecord record;
  NADIR_RETURN_IF_ERROR(Write([&](Ledger& ledger) -> absl::Status {
    NADIR_ASSIGN_OR_RETURN(record, OwnedBy(owner, ledger.LockJob(id)));
    return ledger.UpdateJob(record, change);
  }));
  return record;
}

absl::StatusOr<v1::ListJobsResponse> JobStore::ListJobs(const std::string& owner,
                                                        PageRequest page) {
  v1::ListJobsResponse response;
  const auto add = [&](std::string_view bytes) {
    JobRecord record;
    absl::Status parsed = Parse(bytes, record);
    response.add_jobs()->Swap(record.mutable_job());
    return parsed;
  };
  NADIR_RETURN_IF_ERROR(Read([&](Ledger& ledger) -> absl::Status {
    response.Clear();
    NADIR_ASSIGN_OR_RETURN(*response.mutable_next_page(),
                           List(ledger.sql(),
                                "SELECT number, record FROM jobs WHERE owner = $1 AND number < $2 "
                                "AND length(parent) = 0 ORDER BY number DESC LIMIT $3",
                                owner, page, add));
    return absl::OkStatus();
  }));
  return response;
}

absl::Status JobStore::DeleteJob(const std::string& owner, const std::string& id) {
  return Write([&](Ledger& ledger) -> absl::Status {
    NADIR_ASSIGN_OR_RETURN(const JobRecord record, OwnedBy(owner, ledger.LockJob(id)));
    const v1::JobState state = record.job().state();
    if (IsFinal(state)) return EraseWithOwnDataset(ledger, record);
    return absl::FailedPreconditionError(
        fmt::format("job {} is {}; cancel it, or wait for it, first", id, Name(FromProto(state))));
  });
}

absl::StatusOr<v1::Dataset> JobStore::AddDataset(const std::string& owner,
                                                 const NewDataset& dataset, const Quota& quota) {
  v1::Dataset stored;
  NADIR_RETURN_IF_ERROR(WriteWith(&dataset, [&](Ledger& ledger) -> absl::Status {
    stored = dataset.info;
    NADIR_ASSIGN_OR_RETURN(const Usage usage, ledger.LockOwner(owner));
    NADIR_ASSIGN_OR_RETURN(
        const auto earlier,
        ledger.sql().Bytes("SELECT record FROM datasets WHERE owner = $1 AND sha256 = $2 AND "
                           "name = $3 AND temporary = 0",
                           {owner, stored.sha256(), stored.name()}));
    if (earlier) {
      NADIR_RETURN_IF_ERROR(Parse(*earlier, stored));
      return ledger.TouchDataset(stored.id());
    }
    NADIR_RETURN_IF_ERROR(quota.Check(usage, dataset.data->item().bytes(), 0));
    return ledger.InsertDataset(owner, stored, dataset.data->item());
  }));
  if (stored.id() == dataset.info.id()) dataset.data->Keep();
  return stored;
}

absl::StatusOr<v1::Dataset> JobStore::GetDataset(const std::string& owner, const std::string& id) {
  absl::StatusOr<v1::Dataset> dataset;
  NADIR_RETURN_IF_ERROR(
      Read([&](Ledger& ledger) { return (dataset = ledger.GetDataset(owner, id)).status(); }));
  return dataset;
}

absl::StatusOr<v1::ListDatasetsResponse> JobStore::ListDatasets(const std::string& owner,
                                                                PageRequest page) {
  v1::ListDatasetsResponse response;
  const auto add = [&](std::string_view bytes) { return Parse(bytes, *response.add_datasets()); };
  NADIR_RETURN_IF_ERROR(Read([&](Ledger& ledger) -> absl::Status {
    response.Clear();
    NADIR_ASSIGN_OR_RETURN(*response.mutable_next_page(),
                           List(ledger.sql(),
                                "SELECT number, record FROM datasets WHERE owner = $1 AND "
                                "number < $2 ORDER BY number DESC LIMIT $3",
                                owner, page, add));
    return absl::OkStatus();
  }));
  return response;
}

absl::Status JobStore::DeleteDataset(const std::string& owner, const std::string& id) {
  return Write([&](Ledger& ledger) -> absl::Status {
    NADIR_RETURN_IF_ERROR(ledger.LockOwner(owner).status());
    NADIR_RETURN_IF_ERROR(ledger.GetDataset(owner, id).status());
    NADIR_ASSIGN_OR_RETURN(
        const auto user,
        ledger.sql().Bytes("SELECT id FROM jobs WHERE dataset = $1 AND state <= 2 AND "
                           "length(parent) = 0 LIMIT 1",
                           {id}));
    if (!user) return ledger.EraseDataset(owner, id);
    return absl::FailedPreconditionError(
        fmt::format("job {} needs dataset {}; cancel it, or wait for it, first", *user, id));
  });
}

absl::StatusOr<int> JobStore::Expire(absl::Duration age) {
  const int64_t age_ms = absl::ToInt64Milliseconds(age);
  int count = 0;
  NADIR_RETURN_IF_ERROR(Write([&](Ledger& ledger) -> absl::Status {
    NADIR_ASSIGN_OR_RETURN(
        const std::vector<JobRecord> records,
        ledger.Jobs("SELECT record FROM jobs WHERE state IN (3, 4, 5) AND stamp <= now_ms() - $1 "
                    "AND length(parent) = 0 ORDER BY state, stamp LIMIT 50 "
                    "FOR UPDATE SKIP LOCKED",
                    {age_ms}));
    for (const JobRecord& job : records) NADIR_RETURN_IF_ERROR(EraseWithOwnDataset(ledger, job));
    NADIR_ASSIGN_OR_RETURN(const bool dataset, ExpireDataset(ledger, age_ms));
    count = static_cast<int>(records.size()) + (dataset ? 1 : 0);
    return absl::OkStatus();
  }));
  return count;
}

}  // namespace nadir
