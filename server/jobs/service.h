// The calls of nadir/v1/service.proto, apart from how they travel. Safe to use from many threads.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <mutex>
#include <string>

#include "server/access/limits.h"
#include "server/jobs/admission.h"
#include "server/jobs/job_queue.h"
#include "server/solver.h"
#include "server/store/job_store.h"
#include "server/store/shelf.h"

namespace nadir {

// Every call acts for an owner, and finds nothing of another's.
class Service {
 public:
  using Owner = const std::string&;

  static constexpr int64_t kLargePredictionBytes = 16 << 20;

  struct Options {
    Solver solver;
    Limits limits;
    // The server's cores and memory. If null, no job is too large and no prediction waits.
    Admission* admission = nullptr;
    int cores = 1;
  };

  Service(JobStore& store, Shelf& shelf, JobQueue& queue, Options options)
      : store_(store), shelf_(shelf), queue_(queue), options_(options) {}

  const Limits& limits() const { return options_.limits; }
  absl::StatusOr<int64_t> StoredBytes(Owner owner);

  // What can be checked of a submission before its data has arrived. Submit relies on it.
  absl::Status CheckSubmission(const v1::SubmitJobRequest& request) const;
  // The data is `own_data`, or where that is null the request's stored dataset. Checking large data
  // takes seconds, so Submit and AddDataset ask `keep_going` last of all: a caller who has given up
  // would never learn the id.
  absl::StatusOr<v1::Job> Submit(Owner owner, const v1::SubmitJobRequest& request,
                                 StagedDataset* own_data, Feed::KeepGoing keep_going);
  absl::StatusOr<v1::Job> GetJob(Owner owner, const std::string& id);
  absl::StatusOr<v1::ListJobsResponse> ListJobs(Owner owner, const v1::ListRequest& request);
  absl::StatusOr<std::shared_ptr<const Feed>> FindFeed(Owner owner, const std::string& id);
  absl::StatusOr<v1::Job> Cancel(Owner owner, const std::string& id);
  absl::Status DeleteJob(Owner owner, const std::string& id);

  absl::StatusOr<Item> FindModel(Owner owner, const std::string& job_id);
  absl::StatusOr<std::shared_ptr<Model>> LoadModel(Owner owner, const std::string& job_id);
  absl::StatusOr<Item> FindDataset(Owner owner, const std::string& id);
  // Null for a prediction that is too small to matter, which therefore never waits behind a job.
  absl::StatusOr<std::unique_ptr<Admission::Seat>> AdmitPrediction(
      int64_t bytes, Feed::KeepGoing keep_going) const;
  // The data is as in Submit. A large prediction waits for memory, as a job does.
  absl::StatusOr<Predictions> Predict(Owner owner, const v1::PredictRequest& request,
                                      const StagedDataset* own_data, Feed::KeepGoing keep_going);

  absl::StatusOr<v1::Dataset> AddDataset(Owner owner, StagedDataset& data, const std::string& name,
                                         Feed::KeepGoing keep_going);
  absl::StatusOr<v1::ListDatasetsResponse> ListDatasets(Owner owner,
                                                        const v1::ListRequest& request);
  absl::Status DeleteDataset(Owner owner, const std::string& id);

 private:
  Quota quota() const { return {limits().stored_bytes, limits().queued_jobs}; }
  absl::StatusOr<v1::Dataset> GetDataset(Owner owner, const std::string& id);
  absl::StatusOr<Dataset> LoadDataset(const std::string& id, const StagedDataset* own_data);
  // Returns the job's estimated memory, after fitting `to_run`, the request's spec, to this server.
  absl::StatusOr<int64_t> Validate(const v1::SubmitJobRequest& request, const Dataset& dataset,
                                   v1::Spec& to_run);

  JobStore& store_;
  Shelf& shelf_;
  JobQueue& queue_;
  const Options options_;
  std::mutex large_check_;  // Large jobs are checked one at a time, to bound the server's memory.
};

}  // namespace nadir
