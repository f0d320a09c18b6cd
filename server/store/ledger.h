// The store's rows, as one transaction sees them. Whatever changes through here keeps the owners'
// totals, and the items that records name, in step.
//
// Locks are taken on jobs first and then on their owner. The owner's lock guards the identities of
// jobs, the quota, and which datasets exist.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/store/database.h"
#include "server/store/job_store.h"

namespace nadir {

absl::Status Parse(std::string_view bytes, google::protobuf::Message& record);
absl::Status NoSuch(std::string_view noun, const std::string& id);

class Ledger {
 public:
  explicit Ledger(Sql& sql) : sql_(sql) {}

  Sql& sql() { return sql_; }

  // The records in the first column of a query.
  absl::StatusOr<std::vector<JobRecord>> Jobs(std::string_view query, Sql::Arguments arguments);
  absl::StatusOr<JobRecord> GetJob(const std::string& id);
  absl::StatusOr<JobRecord> LockJob(const std::string& id);
  absl::StatusOr<std::optional<JobRecord>> FindIdentity(const JobRecord& record);
  absl::Status InsertJob(const JobRecord& record);
  // Changes a locked job. If it is then running, its lease is `lease` or what was left, if longer.
  absl::Status UpdateJob(JobRecord& record, JobStore::Change change, absl::Duration lease = {});
  absl::Status EraseJob(const JobRecord& record);

  absl::StatusOr<v1::Dataset> GetDataset(const std::string& owner, const std::string& id);
  absl::Status InsertDataset(const std::string& owner, const v1::Dataset& dataset,
                             const Item& item);
  // Marks it as used now.
  absl::Status TouchDataset(const std::string& id);
  absl::Status EraseDataset(const std::string& owner, const std::string& id);

  // An empty name gives an empty item.
  absl::StatusOr<Item> GetItem(const std::string& name);
  absl::Status InsertItem(const std::string& owner, const Item& item);

  // From a query for the columns of Usage, in its order.
  absl::StatusOr<std::optional<Usage>> ReadUsage(std::string_view query, Sql::Arguments arguments);
  absl::StatusOr<Usage> LockOwner(const std::string& owner);

  // Writes the totals. Call it last.
  absl::Status Close();
  // The files that may leave the shelf once the transaction is committed.
  const std::vector<std::string>& released() const { return released_; }

 private:
  absl::StatusOr<JobRecord> OneJob(std::string_view query, const std::string& id);
  absl::Status EraseItem(const std::string& owner, const std::string& name);
  absl::Status AddUsage(const std::string& owner, const Usage& more);
  void Count(const JobRecord& record, int64_t sign);

  Sql& sql_;
  std::map<std::string, Usage> changes_;
  std::vector<std::string> released_;
};

}  // namespace nadir
