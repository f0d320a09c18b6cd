// The calls of nadir/v1/service.proto, apart from how they travel. Safe to use from many threads.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "server/jobs/job_queue.h"
#include "server/solver.h"
#include "server/store/job_store.h"
#include "server/store/shelf.h"

namespace nadir {

class Service {
 public:
  struct Options {
    Solver solver;
    // If false, data that comes with a job is hashed only when a key depends on it.
    bool hash_all_data = true;
  };

  Service(JobStore& store, Shelf& shelf, JobQueue& queue, Options options)
      : store_(store), shelf_(shelf), queue_(queue), options_(options) {}

  // What can be checked of a submission before its data has arrived. Submit relies on it.
  absl::Status CheckSubmission(const v1::SubmitJobRequest& request) const;
  // The data is `own_data`, or where that is null the request's stored dataset. Checking large data
  // takes seconds, so Submit and AddDataset ask `keep_going` last of all: a caller who has given up
  // would never learn the id.
  absl::StatusOr<v1::Job> Submit(const v1::SubmitJobRequest& request, StagedDataset* own_data,
                                 Feed::KeepGoing keep_going);
  absl::StatusOr<v1::Job> GetJob(const std::string& id);
  absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::ListRequest& request);
  // As Feed::Follow.
  absl::StatusOr<v1::Job> Watch(const std::string& id, int64_t after_sequence,
                                Feed::OnEvent on_event, Feed::KeepGoing keep_going);
  absl::StatusOr<v1::Job> Cancel(const std::string& id) { return queue_.Cancel("", id); }
  absl::Status DeleteJob(const std::string& id);

  absl::StatusOr<Item> FindModel(const std::string& job_id);
  absl::StatusOr<std::shared_ptr<Model>> LoadModel(const std::string& job_id);
  // The data is `dataset`, or where that is null the request's stored dataset.
  absl::StatusOr<Predictions> Predict(const v1::PredictRequest& request, const Dataset* dataset);

  absl::StatusOr<v1::Dataset> AddDataset(StagedDataset& data, const std::string& name,
                                         Feed::KeepGoing keep_going);
  absl::StatusOr<v1::ListDatasetsResponse> ListDatasets(const v1::ListRequest& request);
  absl::Status DeleteDataset(const std::string& id);

 private:
  absl::StatusOr<Model> ReadWarmStart(const std::string& bytes) const;
  absl::Status Validate(const v1::SubmitJobRequest& request, const Dataset& dataset) const;

  JobStore& store_;
  Shelf& shelf_;
  JobQueue& queue_;
  const Options options_;
};

// INVALID_ARGUMENT if the text is over kMaxLabelBytes.
absl::Status CheckLabel(std::string_view field, std::string_view text);

}  // namespace nadir
