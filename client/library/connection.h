// What a Client talks to: a server across the network, or the service in this process.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "client/library/client.h"
#include "nadir/v1/service.pb.h"

namespace nadir {

// Each method is the call of nadir/v1/service.proto, with streams joined up and datasets and models
// as plain types. A dataset has passed CheckStructure. Where it is optional, null means that the
// request names a stored one.
class Connection {
 public:
  using UploadCallback = std::function<void(int64_t sent_bytes, int64_t total_bytes)>;
  using EventCallback = std::function<void(const v1::JobEvent&)>;

  virtual ~Connection() = default;

  virtual absl::StatusOr<v1::Job> Submit(const v1::SubmitJobRequest& request,
                                         const Dataset* dataset, const UploadCallback& on_upload,
                                         const CallOptions& call) const = 0;
  // Returns the final job.
  virtual absl::StatusOr<v1::Job> Watch(const std::string& job, int64_t after_sequence,
                                        const EventCallback& on_event,
                                        const CallOptions& call) const = 0;
  virtual absl::StatusOr<v1::Job> GetJob(const std::string& job, const CallOptions& call) const = 0;
  virtual absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::ListRequest& request,
                                                        const CallOptions& call) const = 0;
  virtual absl::StatusOr<v1::Job> Cancel(const std::string& job, const CallOptions& call) const = 0;
  virtual absl::Status Delete(const std::string& job, const CallOptions& call) const = 0;

  // The model may be shared with the service until its job is deleted.
  virtual absl::StatusOr<std::shared_ptr<Model>> GetModel(const std::string& job,
                                                          const CallOptions& call) const = 0;
  virtual absl::StatusOr<Predictions> Predict(const v1::PredictRequest& request,
                                              const Dataset* dataset,
                                              const CallOptions& call) const = 0;

  virtual absl::StatusOr<v1::Dataset> Upload(const Dataset& dataset, const UploadOptions& options,
                                             const CallOptions& call) const = 0;
  virtual absl::StatusOr<v1::ListDatasetsResponse> ListDatasets(const v1::ListRequest& request,
                                                                const CallOptions& call) const = 0;
  virtual absl::Status DeleteDataset(const std::string& dataset, const CallOptions& call) const = 0;

  virtual absl::StatusOr<v1::ListProblemsResponse> ListProblems(const CallOptions& call) const = 0;
};

// CANCELLED or DEADLINE_EXCEEDED once the call should end.
absl::Status CheckCall(const CallOptions& call);

}  // namespace nadir
