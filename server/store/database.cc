#include "server/store/database.h"

#include "core/types/status.h"

namespace nadir {

absl::Status Sql::Run(std::string_view sql, Arguments arguments) {
  return Each(sql, arguments, [](const Row&) { return absl::OkStatus(); });
}

absl::StatusOr<std::optional<std::string>> Sql::Bytes(std::string_view sql, Arguments arguments) {
  std::optional<std::string> cell;
  NADIR_RETURN_IF_ERROR(Each(sql, arguments, [&](const Row& row) {
    cell = row.Bytes(0);
    return absl::OkStatus();
  }));
  return cell;
}

absl::StatusOr<std::optional<int64_t>> Sql::Number(std::string_view sql, Arguments arguments) {
  std::optional<int64_t> cell;
  NADIR_RETURN_IF_ERROR(Each(sql, arguments, [&](const Row& row) {
    cell = row.Number(0);
    return absl::OkStatus();
  }));
  return cell;
}

// A row holds its record whole, and its other columns are for searching.
//   jobs.state      the number of a v1::JobState: 1 is queued, 2 is running, and the rest are final
//   jobs.stamp      when a running job's lease ends; otherwise when the job entered its state
//   datasets.stamp  when it was last uploaded or given to a job
//   owners          running totals, so that no quota or metric needs a scan
std::string StoreSchema(std::string_view serial, std::string_view bytes) {
  return fmt::format(R"(
    CREATE TABLE jobs (
      number {0}, id {1} NOT NULL UNIQUE, owner {1} NOT NULL, identity {1} NOT NULL,
      parent {1} NOT NULL, dataset {1} NOT NULL, priority BIGINT NOT NULL, memory BIGINT NOT NULL,
      state BIGINT NOT NULL, stamp BIGINT NOT NULL, record {1} NOT NULL, UNIQUE (owner, identity));
    CREATE INDEX jobs_in_turn ON jobs (state, priority DESC, number, memory) WHERE state = 1;
    CREATE INDEX jobs_by_stamp ON jobs (state, stamp, number);
    CREATE INDEX jobs_by_owner ON jobs (owner, number) WHERE length(parent) = 0;
    CREATE INDEX jobs_by_parent ON jobs (parent, number) WHERE length(parent) > 0;
    CREATE INDEX jobs_by_dataset ON jobs (dataset);
    CREATE TABLE datasets (
      number {0}, id {1} NOT NULL UNIQUE, owner {1} NOT NULL, sha256 {1} NOT NULL,
      name {1} NOT NULL, temporary BIGINT NOT NULL, stamp BIGINT NOT NULL, record {1} NOT NULL);
    CREATE INDEX datasets_by_owner ON datasets (owner, number);
    CREATE INDEX datasets_by_content ON datasets (owner, sha256, name) WHERE temporary = 0;
    CREATE INDEX datasets_by_stamp ON datasets (stamp) WHERE temporary = 0;
    CREATE TABLE items (name {1} PRIMARY KEY, bytes BIGINT NOT NULL, content {1} NOT NULL);
    CREATE TABLE owners (
      owner {1} PRIMARY KEY, bytes BIGINT NOT NULL, queued BIGINT NOT NULL, running BIGINT NOT NULL,
      succeeded BIGINT NOT NULL, failed BIGINT NOT NULL, cancelled BIGINT NOT NULL);
  )",
                     serial, bytes);
}

absl::Status CheckStoreVersion(int64_t version) {
  if (version <= kStoreVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "this job store has format version {}, and Nadir {} reads up to {}; upgrade Nadir", version,
      NADIR_VERSION, kStoreVersion));
}

}  // namespace nadir
