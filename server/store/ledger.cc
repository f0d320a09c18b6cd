#include "server/store/ledger.h"

#include <algorithm>
#include <array>

#include "core/types/status.h"
#include "core/types/wording.h"
#include "proto/translate.h"
#include "server/store/shelf.h"

namespace nadir {
namespace {

std::array<std::string, 3> ItemNames(const JobRecord& record) {
  return {record.warm_start(), record.checkpoint(), record.model()};
}

int64_t& JobsIn(Usage& usage, v1::JobState state) {
  if (state == v1::JOB_STATE_QUEUED) return usage.queued;
  if (state == v1::JOB_STATE_RUNNING) return usage.running;
  if (state == v1::JOB_STATE_SUCCEEDED) return usage.succeeded;
  return state == v1::JOB_STATE_FAILED ? usage.failed : usage.cancelled;
}

}  // namespace

absl::Status Parse(std::string_view bytes, google::protobuf::Message& record) {
  if (record.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return absl::OkStatus();
  return absl::DataLossError("the job store is damaged");
}

absl::Status NoSuch(std::string_view noun, const std::string& id) {
  return absl::NotFoundError(fmt::format("there is no {} {}", noun, Quoted(id)));
}

absl::StatusOr<std::vector<JobRecord>> Ledger::Jobs(std::string_view query,
                                                    Sql::Arguments arguments) {
  std::vector<JobRecord> records;
  NADIR_RETURN_IF_ERROR(sql_.Each(query, arguments, [&](const Sql::Row& row) {
    return Parse(row.Bytes(0), records.emplace_back());
  }));
  return records;
}

absl::StatusOr<JobRecord> Ledger::OneJob(std::string_view query, const std::string& id) {
  NADIR_ASSIGN_OR_RETURN(std::vector<JobRecord> records, Jobs(query, {id}));
  if (records.empty()) return NoSuch("job", id);
  return std::move(records[0]);
}

absl::StatusOr<JobRecord> Ledger::GetJob(const std::string& id) {
  return OneJob("SELECT record FROM jobs WHERE id = $1", id);
}

absl::StatusOr<JobRecord> Ledger::LockJob(const std::string& id) {
  return OneJob("SELECT record FROM jobs WHERE id = $1 FOR UPDATE", id);
}

absl::StatusOr<std::optional<JobRecord>> Ledger::FindIdentity(const JobRecord& record) {
  NADIR_ASSIGN_OR_RETURN(std::vector<JobRecord> records,
                         Jobs("SELECT record FROM jobs WHERE owner = $1 AND identity = $2",
                              {record.owner(), record.identity()}));
  if (records.empty()) return std::nullopt;
  return std::move(records[0]);
}

absl::Status Ledger::InsertJob(const JobRecord& record) {
  const v1::Job& job = record.job();
  Count(record, 1);
  return sql_.Run(
      "INSERT INTO jobs (id, owner, identity, parent, dataset, priority, memory, state, stamp, "
      "record) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, now_ms(), $9)",
      {job.id(), record.owner(), record.identity(), record.parent(), job.dataset(), job.priority(),
       record.memory(), job.state(), record.SerializeAsString()});
}

absl::Status Ledger::UpdateJob(JobRecord& record, JobStore::Change change, absl::Duration lease) {
  const auto old_names = ItemNames(record);
  Count(record, -1);
  change(record);
  Count(record, 1);
  record.set_revision(record.revision() + 1);
  const v1::Job& job = record.job();
  NADIR_RETURN_IF_ERROR(sql_.Run(
      "UPDATE jobs SET state = $2, record = $3, stamp = CASE WHEN state = $2 AND (state <> 2 OR "
      "stamp > now_ms() + $4) THEN stamp ELSE now_ms() + $4 END WHERE id = $1",
      {job.id(), job.state(), record.SerializeAsString(),
       job.state() == v1::JOB_STATE_RUNNING ? absl::ToInt64Milliseconds(lease) : 0}));
  const auto names = ItemNames(record);
  for (const std::string& name : old_names) {
    if (std::ranges::count(names, name) == 0)
      NADIR_RETURN_IF_ERROR(EraseItem(record.owner(), name));
  }
  if (!IsFinal(job.state())) return absl::OkStatus();
  NADIR_ASSIGN_OR_RETURN(
      const std::vector<JobRecord> tasks,
      Jobs("SELECT record FROM jobs WHERE parent = $1 AND length(parent) > 0 FOR UPDATE",
           {job.id()}));
  for (const JobRecord& task : tasks) NADIR_RETURN_IF_ERROR(EraseJob(task));
  return absl::OkStatus();
}

absl::Status Ledger::EraseJob(const JobRecord& record) {
  Count(record, -1);
  for (const std::string& name : ItemNames(record)) {
    NADIR_RETURN_IF_ERROR(EraseItem(record.owner(), name));
  }
  return sql_.Run("DELETE FROM jobs WHERE id = $1", {record.job().id()});
}

absl::StatusOr<v1::Dataset> Ledger::GetDataset(const std::string& owner, const std::string& id) {
  NADIR_ASSIGN_OR_RETURN(
      const auto bytes,
      sql_.Bytes("SELECT record FROM datasets WHERE id = $1 AND owner = $2", {id, owner}));
  if (!bytes) return NoSuch("dataset", id);
  v1::Dataset dataset;
  NADIR_RETURN_IF_ERROR(Parse(*bytes, dataset));
  return dataset;
}

absl::Status Ledger::InsertDataset(const std::string& owner, const v1::Dataset& dataset,
                                   const Item& item) {
  NADIR_RETURN_IF_ERROR(InsertItem(owner, item));
  return sql_.Run(
      "INSERT INTO datasets (id, owner, sha256, name, temporary, stamp, record) "
      "VALUES ($1, $2, $3, $4, $5, now_ms(), $6)",
      {dataset.id(), owner, dataset.sha256(), dataset.name(), int64_t{dataset.temporary()},
       dataset.SerializeAsString()});
}

absl::Status Ledger::TouchDataset(const std::string& id) {
  return sql_.Run("UPDATE datasets SET stamp = now_ms() WHERE id = $1", {id});
}

absl::Status Ledger::EraseDataset(const std::string& owner, const std::string& id) {
  NADIR_RETURN_IF_ERROR(EraseItem(owner, DatasetName(id)));
  return sql_.Run("DELETE FROM datasets WHERE id = $1", {id});
}

absl::StatusOr<Item> Ledger::GetItem(const std::string& name) {
  Item item;
  if (name.empty()) return item;
  NADIR_RETURN_IF_ERROR(
      sql_.Each("SELECT bytes, content FROM items WHERE name = $1", {name}, [&](const auto& row) {
        item.set_name(name);
        item.set_bytes(row.Number(0));
        item.mutable_content()->assign(row.Bytes(1));
        return absl::OkStatus();
      }));
  if (item.name().empty()) return absl::NotFoundError(name + " has been deleted");
  return item;
}

absl::Status Ledger::InsertItem(const std::string& owner, const Item& item) {
  changes_[owner].bytes += item.bytes();
  return sql_.Run("INSERT INTO items VALUES ($1, $2, $3)",
                  {item.name(), item.bytes(), item.content()});
}

absl::Status Ledger::EraseItem(const std::string& owner, const std::string& name) {
  if (name.empty()) return absl::OkStatus();
  return sql_.Each(
      "DELETE FROM items WHERE name = $1 RETURNING bytes, CAST(length(content) AS BIGINT)", {name},
      [&](const Sql::Row& row) {
        changes_[owner].bytes -= row.Number(0);
        if (row.Number(1) == 0) released_.push_back(name);
        return absl::OkStatus();
      });
}

absl::StatusOr<std::optional<Usage>> Ledger::ReadUsage(std::string_view query,
                                                       Sql::Arguments arguments) {
  std::optional<Usage> usage;
  NADIR_RETURN_IF_ERROR(sql_.Each(query, arguments, [&](const Sql::Row& row) {
    usage = {row.Number(0), row.Number(1), row.Number(2),
             row.Number(3), row.Number(4), row.Number(5)};
    return absl::OkStatus();
  }));
  return usage;
}

absl::StatusOr<Usage> Ledger::LockOwner(const std::string& owner) {
  while (true) {
    NADIR_ASSIGN_OR_RETURN(const std::optional<Usage> usage,
                           ReadUsage("SELECT bytes, queued, running, succeeded, failed, cancelled "
                                     "FROM owners WHERE owner = $1 FOR UPDATE",
                                     {owner}));
    if (usage) return *usage;
    NADIR_RETURN_IF_ERROR(AddUsage(owner, {}));
  }
}

absl::Status Ledger::AddUsage(const std::string& owner, const Usage& more) {
  return sql_.Run(
      "INSERT INTO owners VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (owner) DO UPDATE SET "
      "bytes = owners.bytes + $2, queued = owners.queued + $3, running = owners.running + $4, "
      "succeeded = owners.succeeded + $5, failed = owners.failed + $6, "
      "cancelled = owners.cancelled + $7",
      {owner, more.bytes, more.queued, more.running, more.succeeded, more.failed, more.cancelled});
}

absl::Status Ledger::Close() {
  for (const auto& [owner, change] : changes_) {
    if (change != Usage()) NADIR_RETURN_IF_ERROR(AddUsage(owner, change));
  }
  return absl::OkStatus();
}

void Ledger::Count(const JobRecord& record, int64_t sign) {
  if (!record.parent().empty()) return;
  Usage& change = changes_[record.owner()];
  JobsIn(change, record.job().state()) += sign;
  change.bytes += sign * static_cast<int64_t>(record.job().spec().ByteSizeLong());
}

}  // namespace nadir
