// The job store in one SQLite file. A row holds its record whole; other columns are for searching.
#include <mutex>

#include "core/types/status.h"
#include "core/types/wording.h"
#include "proto/translate.h"
#include "proto/wire.h"
#include "server/store/job_store.h"
#include "server/store/sqlite.h"

namespace nadir {
namespace {

// The application id spells "NADR", and user_version is the format version. A state is the number
// of its v1::JobState: 1 is queued and 2 is running.
constexpr std::string_view kApplicationId = "1312900178";
constexpr std::string_view kFormatVersion = "1";
constexpr const char* kSchema = R"(
  CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB NOT NULL UNIQUE,
    identity BLOB NOT NULL UNIQUE, dataset BLOB NOT NULL, priority INTEGER NOT NULL,
    state INTEGER NOT NULL, record BLOB NOT NULL);
  CREATE INDEX jobs_in_turn ON jobs (state, priority DESC, number);
  CREATE INDEX jobs_by_dataset ON jobs (dataset, state);
  CREATE TABLE warm_starts (job BLOB PRIMARY KEY, model BLOB NOT NULL);
  CREATE TABLE datasets (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB NOT NULL UNIQUE, sha256 BLOB NOT NULL,
    name BLOB NOT NULL, temporary INTEGER NOT NULL, record BLOB NOT NULL);
  CREATE INDEX datasets_by_content ON datasets (sha256, name, temporary);
)";

absl::Status Prepare(Sqlite& database) {
  NADIR_ASSIGN_OR_RETURN(const auto id, database.First("PRAGMA application_id", {}));
  NADIR_ASSIGN_OR_RETURN(const auto version, database.First("PRAGMA user_version", {}));
  NADIR_ASSIGN_OR_RETURN(const auto table, database.First("SELECT name FROM sqlite_schema", {}));
  if (table && id != kApplicationId) {
    return absl::FailedPreconditionError("not a Nadir job store; choose another folder");
  }
  if (table && version != kFormatVersion) {
    return absl::FailedPreconditionError(
        fmt::format("this job store has format version {}, and Nadir {} reads {}; upgrade Nadir",
                    version.value_or(""), NADIR_VERSION, kFormatVersion));
  }
  NADIR_RETURN_IF_ERROR(database.Script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"));
  if (table) return absl::OkStatus();
  const std::string script = fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}",
                                         kSchema, kApplicationId, kFormatVersion);
  return database.Transaction([&] { return database.Script(script.c_str()); });
}

template <class Record>
absl::StatusOr<Record> Parse(std::string_view bytes) {
  Record record;
  if (record.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return record;
  return absl::DataLossError("the job store is damaged");
}

class SqliteStore final : public JobStore {
 public:
  explicit SqliteStore(Sqlite database) : database_(std::move(database)) {}

  absl::StatusOr<JobRecord> AddJob(const JobRecord& record, const std::string& warm_start,
                                   const v1::Dataset* own_dataset) override {
    return Transact<JobRecord>([&]() -> absl::StatusOr<JobRecord> {
      NADIR_ASSIGN_OR_RETURN(
          const auto earlier,
          database_.First("SELECT record FROM jobs WHERE identity = ?", {record.identity()}));
      if (earlier) return Parse<JobRecord>(*earlier);
      const v1::Job& job = record.job();
      NADIR_RETURN_IF_ERROR(own_dataset ? Insert(*own_dataset)
                                        : Find<v1::Dataset>("dataset", job.dataset()).status());
      NADIR_RETURN_IF_ERROR(
          database_.Run("INSERT INTO jobs VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                        {job.id(), record.identity(), job.dataset(), job.priority(), job.state(),
                         record.SerializeAsString()}));
      if (!warm_start.empty()) {
        NADIR_RETURN_IF_ERROR(
            database_.Run("INSERT INTO warm_starts VALUES (?, ?)", {job.id(), warm_start}));
      }
      return record;
    });
  }

  absl::StatusOr<JobRecord> GetJob(const std::string& id) override {
    const std::lock_guard lock(mutex_);
    return Find<JobRecord>("job", id);
  }

  absl::StatusOr<std::string> GetWarmStart(const std::string& id) override {
    const std::lock_guard lock(mutex_);
    NADIR_ASSIGN_OR_RETURN(auto model,
                           database_.First("SELECT model FROM warm_starts WHERE job = ?", {id}));
    return std::move(model).value_or("");
  }

  absl::StatusOr<JobRecord> UpdateJob(const std::string& id, Change change) override {
    return Transact<JobRecord>([&] { return Update(id, change); });
  }

  absl::StatusOr<std::optional<JobRecord>> UpdateNextJob(Change change) override {
    return Transact<std::optional<JobRecord>>([&]() -> absl::StatusOr<std::optional<JobRecord>> {
      NADIR_ASSIGN_OR_RETURN(
          const auto id,
          database_.First("SELECT id FROM jobs WHERE state = 1 ORDER BY priority DESC, number",
                          {}));
      if (!id) return std::nullopt;
      return Update(*id, change);
    });
  }

  absl::StatusOr<std::vector<std::string>> RunningJobs() override {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> ids;
    NADIR_RETURN_IF_ERROR(database_.Each("SELECT id FROM jobs WHERE state = 2", {}, [&](auto row) {
      ids.emplace_back(row[0]);
      return true;
    }));
    return ids;
  }

  absl::StatusOr<v1::ListJobsResponse> ListJobs(PageRequest page) override {
    v1::ListJobsResponse response;
    const auto add = [&](JobRecord& record) { response.add_jobs()->Swap(record.mutable_job()); };
    NADIR_ASSIGN_OR_RETURN(*response.mutable_next_page(), List<JobRecord>("jobs", page, add));
    return response;
  }

  absl::StatusOr<Deleted> DeleteJob(const std::string& id) override {
    return Transact<Deleted>([&]() -> absl::StatusOr<Deleted> {
      NADIR_ASSIGN_OR_RETURN(const auto record, Find<JobRecord>("job", id));
      const v1::Job& job = record.job();
      if (!IsFinal(job.state())) {
        return absl::FailedPreconditionError(fmt::format(
            "job {} is {}; cancel it, or wait for it, first", id, Name(FromProto(job.state()))));
      }
      NADIR_RETURN_IF_ERROR(database_.Run("DELETE FROM jobs WHERE id = ?", {id}));
      NADIR_RETURN_IF_ERROR(database_.Run("DELETE FROM warm_starts WHERE job = ?", {id}));
      NADIR_ASSIGN_OR_RETURN(const auto dataset,
                             database_.First("DELETE FROM datasets WHERE id = ?1 AND temporary AND "
                                             "NOT EXISTS (SELECT 1 FROM jobs WHERE dataset = ?1) "
                                             "RETURNING id",
                                             {job.dataset()}));
      return Deleted{job, dataset.has_value()};
    });
  }

  absl::StatusOr<v1::Dataset> AddDataset(const v1::Dataset& dataset) override {
    return Transact<v1::Dataset>([&]() -> absl::StatusOr<v1::Dataset> {
      NADIR_ASSIGN_OR_RETURN(
          const auto earlier,
          database_.First(
              "SELECT record FROM datasets WHERE sha256 = ? AND name = ? AND temporary = 0",
              {dataset.sha256(), dataset.name()}));
      if (earlier) return Parse<v1::Dataset>(*earlier);
      NADIR_RETURN_IF_ERROR(Insert(dataset));
      return dataset;
    });
  }

  absl::StatusOr<v1::Dataset> GetDataset(const std::string& id) override {
    const std::lock_guard lock(mutex_);
    return Find<v1::Dataset>("dataset", id);
  }

  absl::StatusOr<v1::ListDatasetsResponse> ListDatasets(PageRequest page) override {
    v1::ListDatasetsResponse response;
    const auto add = [&](v1::Dataset& dataset) { response.add_datasets()->Swap(&dataset); };
    NADIR_ASSIGN_OR_RETURN(*response.mutable_next_page(), List<v1::Dataset>("datasets", page, add));
    return response;
  }

  absl::Status DeleteDataset(const std::string& id) override {
    const std::lock_guard lock(mutex_);
    return database_.Transaction([&] {
      NADIR_RETURN_IF_ERROR(Find<v1::Dataset>("dataset", id).status());
      NADIR_ASSIGN_OR_RETURN(
          const auto user,
          database_.First("SELECT id FROM jobs WHERE dataset = ? AND state IN (1, 2)", {id}));
      if (!user) return database_.Run("DELETE FROM datasets WHERE id = ?", {id});
      return absl::FailedPreconditionError(
          fmt::format("job {} needs dataset {}; cancel it, or wait for it, first", *user, id));
    });
  }

 private:
  template <class Result>
  absl::StatusOr<Result> Transact(absl::FunctionRef<absl::StatusOr<Result>()> body) {
    const std::lock_guard lock(mutex_);
    absl::StatusOr<Result> result;
    NADIR_RETURN_IF_ERROR(database_.Transaction([&] { return (result = body()).status(); }));
    return result;
  }

  template <class Record>
  absl::StatusOr<Record> Find(std::string_view noun, const std::string& id) {
    NADIR_ASSIGN_OR_RETURN(
        const auto bytes,
        database_.First(fmt::format("SELECT record FROM {}s WHERE id = ?", noun), {id}));
    if (bytes) return Parse<Record>(*bytes);
    return absl::NotFoundError(fmt::format("there is no {} {}", noun, Quoted(id)));
  }

  absl::StatusOr<JobRecord> Update(const std::string& id, Change change) {
    NADIR_ASSIGN_OR_RETURN(auto record, Find<JobRecord>("job", id));
    change(record);
    NADIR_RETURN_IF_ERROR(database_.Run("UPDATE jobs SET state = ?, record = ? WHERE id = ?",
                                        {record.job().state(), record.SerializeAsString(), id}));
    return record;
  }

  absl::Status Insert(const v1::Dataset& dataset) {
    return database_.Run("INSERT INTO datasets VALUES (NULL, ?, ?, ?, ?, ?)",
                         {dataset.id(), dataset.sha256(), dataset.name(),
                          int64_t{dataset.temporary()}, dataset.SerializeAsString()});
  }

  // Passes on a page of about kChunkBytes at most. Returns the next page's `before`, if any.
  template <class Record>
  absl::StatusOr<std::string> List(std::string_view table, PageRequest page,
                                   absl::FunctionRef<void(Record&)> add) {
    const std::lock_guard lock(mutex_);
    absl::StatusOr<Record> record = Record();
    std::string last_number;
    size_t bytes = 0;
    bool more = false;
    NADIR_RETURN_IF_ERROR(database_.Each(
        fmt::format("SELECT number, record FROM {} WHERE number < ? ORDER BY number DESC", table),
        {page.before}, [&](Sqlite::Row row) {
          more = page.size-- == 0 || bytes >= kChunkBytes;
          if (more) return false;
          last_number = row[0];
          bytes += row[1].size();
          record = Parse<Record>(row[1]);
          if (record.ok()) add(*record);
          return record.ok();
        }));
    NADIR_RETURN_IF_ERROR(record.status());
    return more ? last_number : "";
  }

  std::mutex mutex_;
  Sqlite database_;  // Guarded by mutex_.
};

}  // namespace

absl::StatusOr<std::unique_ptr<JobStore>> OpenSqliteStore(const std::string& path) {
  NADIR_ASSIGN_OR_RETURN(Sqlite database, Sqlite::Open(path));
  NADIR_RETURN_IF_ERROR(Prepare(database));
  return std::make_unique<SqliteStore>(std::move(database));
}

}  // namespace nadir
