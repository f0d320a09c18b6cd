// The durable record of jobs and datasets, on any Database. Several servers may share one.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/store/records.pb.h"

namespace nadir {

class Database;
class Ledger;
class Shelf;
class StagedDataset;
using records::Item;
using records::JobRecord;

inline constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

// The newest `size` entries that are older than the one numbered `before`.
struct PageRequest {
  int64_t before = kUnlimited;
  int size = 100;
};

struct Usage {
  int64_t bytes = 0;  // Of datasets, specs, warm starts, checkpoints and models.
  // Jobs by state.
  int64_t queued = 0;
  int64_t running = 0;
  int64_t succeeded = 0;
  int64_t failed = 0;
  int64_t cancelled = 0;

  bool operator==(const Usage&) const = default;
};

// What one owner may add. A job that was accepted keeps its model even beyond it.
struct Quota {
  int64_t bytes = kUnlimited;
  int64_t queued_jobs = kUnlimited;

  // RESOURCE_EXHAUSTED unless there is room for so much more.
  absl::Status Check(const Usage& usage, int64_t more_bytes, int64_t more_jobs) const;
};

// A dataset on its way into the store, which keeps `data` if it adds the dataset.
struct NewDataset {
  const v1::Dataset& info;
  StagedDataset* data;
};

// One attempt's right to write. It ends when the job stops running under that number.
struct Fence {
  std::string job;
  int attempt = 0;
};

struct ClaimRequest {
  // Jobs that need more memory are passed over.
  int64_t most_memory = kUnlimited;
  // A job that has been queued for this long goes first, whatever its priority.
  std::optional<absl::Duration> overdue;
  // Takes a task, instead of a job.
  bool task = false;
  // If set, it is asked inside the transaction whether the next job may start, maybe more than
  // once.
  std::function<bool(const JobRecord&)> admit;
};

// A job that has just started, and its inputs. One that it does not have has no name.
struct ClaimedJob {
  JobRecord record;
  Item dataset;
  Item warm_start;
  Item checkpoint;
};

// Safe to use from many threads. Each call is one transaction, which is on the disk when the call
// returns. An unknown id is NOT_FOUND, and so is another owner's. Items are put on the shelf before
// the store refers to them, and taken off once it has let them go.
class JobStore {
 public:
  // May be run more than once, each time on the record as it is stored.
  using Change = absl::FunctionRef<void(JobRecord&)>;

  // The arguments and the result of an attempt's last UpdateAttempt.
  struct Ending {
    Fence fence;
    Change change;
    const Item* item = nullptr;
    JobRecord result;
  };

  JobStore(std::unique_ptr<Database> database, Shelf& shelf);
  ~JobStore();

  // --- For users. Their cost does not grow with the number of jobs.

  // If the record's owner has a job of this identity, returns that job and changes nothing.
  // Otherwise adds the job, and with it `own_dataset`; where that is null, its dataset must exist.
  absl::StatusOr<JobRecord> AddJob(const JobRecord& record, const std::string& warm_start,
                                   const NewDataset* own_dataset, const Quota& quota = {});
  absl::StatusOr<JobRecord> GetJob(const std::string& owner, const std::string& id);
  // Returns the changed record.
  absl::StatusOr<JobRecord> UpdateJob(const std::string& owner, const std::string& id,
                                      Change change);
  absl::StatusOr<v1::ListJobsResponse> ListJobs(const std::string& owner, PageRequest page);
  // FAILED_PRECONDITION unless the job is final. A temporary dataset goes with its last job.
  absl::Status DeleteJob(const std::string& owner, const std::string& id);

  // If the owner has a lasting dataset of this hash and name, returns that one instead.
  absl::StatusOr<v1::Dataset> AddDataset(const std::string& owner, const NewDataset& dataset,
                                         const Quota& quota = {});
  absl::StatusOr<v1::Dataset> GetDataset(const std::string& owner, const std::string& id);
  absl::StatusOr<v1::ListDatasetsResponse> ListDatasets(const std::string& owner, PageRequest page);
  // FAILED_PRECONDITION while a queued or running job needs it.
  absl::Status DeleteDataset(const std::string& owner, const std::string& id);

  absl::StatusOr<Usage> GetUsage(const std::string& owner);

  // --- For servers. These see every owner's jobs, and tasks too.

  absl::StatusOr<Usage> GetTotalUsage();
  absl::StatusOr<JobRecord> GetAnyJob(const std::string& id);
  // By a record's name for it, or by DatasetName.
  absl::StatusOr<Item> GetItem(const std::string& name);

  // Starts the next attempt of the queued job of highest priority, and among equals the oldest.
  // `start` sees it as running. If `ending` is given, the same commit makes that write first.
  absl::StatusOr<std::optional<ClaimedJob>> ClaimJob(const ClaimRequest& request,
                                                     absl::Duration lease, Change start,
                                                     Ending* ending = nullptr);
  // ABORTED if the fence has ended. A job that stays running gets a new `lease`. `item` is added if
  // the changed record names it.
  absl::StatusOr<JobRecord> UpdateAttempt(const Fence& fence, absl::Duration lease, Change change,
                                          const Item* item = nullptr);
  // Lets `put_back` end the attempts whose leases have run out, or all of them.
  enum class Attempts { kExpired, kAll };
  absl::StatusOr<std::vector<JobRecord>> Recover(Attempts which, Change put_back);

  // Adds parts of the fenced job, but for those whose identity is there already. They outlast the
  // attempt, and are deleted when the job becomes final.
  absl::Status AddTasks(const Fence& fence, const std::vector<JobRecord>& tasks);
  // Deletes them by id, whatever their state.
  absl::Status DropTasks(const Fence& fence, const std::vector<std::string>& tasks);
  absl::StatusOr<std::vector<JobRecord>> ListTasks(const std::string& job);

  // Deletes some of the jobs that ended over `age` ago, and of the datasets that no job refers to
  // and none has been given for as long. Returns how many; 0 means that none is left.
  absl::StatusOr<int> Expire(absl::Duration age);
  // Takes a file off the shelf, unless the store refers to it.
  absl::Status Discard(const std::string& name);

 private:
  using Body = absl::FunctionRef<absl::Status(Ledger&)>;
  absl::Status Read(Body body);
  absl::Status Write(Body body, bool new_work = false);
  absl::Status WriteWith(const NewDataset* dataset, Body body);

  const std::unique_ptr<Database> database_;
  Shelf& shelf_;
};

// Creates the file if need be, and upgrades one of an earlier format. ":memory:" keeps nothing.
absl::StatusOr<std::unique_ptr<JobStore>> OpenSqliteStore(const std::string& path, Shelf& shelf);

}  // namespace nadir
