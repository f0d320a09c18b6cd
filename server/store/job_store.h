// The durable record of jobs and datasets. Their bulk, data and models, is on a Shelf.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/store/records.pb.h"

namespace nadir {

using records::JobRecord;

// The newest `size` entries that are older than the one numbered `before`.
struct PageRequest {
  int64_t before = std::numeric_limits<int64_t>::max();
  int size = 100;
};

// Safe to use from many threads. Each call is one transaction, which is on the disk when the call
// returns. An unknown id is NOT_FOUND.
class JobStore {
 public:
  using Change = absl::FunctionRef<void(JobRecord&)>;

  virtual ~JobStore() = default;

  // If a job has this identity, returns that job and changes nothing. Otherwise adds the job, and
  // with it `own_dataset`; where that is null, the job's dataset must exist.
  virtual absl::StatusOr<JobRecord> AddJob(const JobRecord& record, const std::string& warm_start,
                                           const v1::Dataset* own_dataset) = 0;
  virtual absl::StatusOr<JobRecord> GetJob(const std::string& id) = 0;
  virtual absl::StatusOr<std::string> GetWarmStart(const std::string& id) = 0;
  // Returns the changed record.
  virtual absl::StatusOr<JobRecord> UpdateJob(const std::string& id, Change change) = 0;
  // The same for the queued job of highest priority, and among equals the oldest, if there is one.
  virtual absl::StatusOr<std::optional<JobRecord>> UpdateNextJob(Change change) = 0;
  virtual absl::StatusOr<std::vector<std::string>> RunningJobs() = 0;
  virtual absl::StatusOr<v1::ListJobsResponse> ListJobs(PageRequest page) = 0;

  struct Deleted {
    v1::Job job;
    bool with_dataset = false;  // It was temporary, and no other job refers to it.
  };
  // FAILED_PRECONDITION unless the job is final.
  virtual absl::StatusOr<Deleted> DeleteJob(const std::string& id) = 0;

  // If a lasting dataset has this hash and name, returns that one and changes nothing.
  virtual absl::StatusOr<v1::Dataset> AddDataset(const v1::Dataset& dataset) = 0;
  virtual absl::StatusOr<v1::Dataset> GetDataset(const std::string& id) = 0;
  virtual absl::StatusOr<v1::ListDatasetsResponse> ListDatasets(PageRequest page) = 0;
  // FAILED_PRECONDITION while a queued or running job needs it.
  virtual absl::Status DeleteDataset(const std::string& id) = 0;
};

// Creates the file if need be. ":memory:" keeps nothing.
absl::StatusOr<std::unique_ptr<JobStore>> OpenSqliteStore(const std::string& path);

}  // namespace nadir
