// The C++ client of a Nadir server. docs/api.md has an example.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "core/api/predict.h"
#include "core/types/dataset.h"
#include "core/types/model.h"
#include "core/types/spec.h"
#include "proto/job.h"

namespace nadir {

struct ClientOptions {
  // How long Connect waits for a server that does not answer. A refused connection fails at once.
  absl::Duration connect_timeout = absl::Seconds(10);
  // How long a call keeps trying after the server has gone away, before it returns UNAVAILABLE.
  absl::Duration reconnect_timeout = absl::Seconds(60);
  // Told when a call has lost the server and starts to try again.
  std::function<void(const absl::Status&)> on_reconnect;

  // Sent with every call. The library reads no variable or file for it.
  std::string token;
  // The PEM certificates to trust at a tls:// address. Default: the system's.
  std::string tls_roots;
  // Sends the token without TLS even beyond loopback, where others on the network can read it.
  bool allow_plaintext = false;
};

// Ends a call early. The job itself goes on, except in Client::Solve.
struct CallOptions {
  absl::Time deadline = absl::InfiniteFuture();  // Then the call returns DEADLINE_EXCEEDED.
  std::stop_token stop;  // Once any thread requests a stop, the call returns CANCELLED.
};

struct SubmitOptions {
  // The same key with the same request and data gives the same job; with anything else,
  // ALREADY_EXISTS.
  std::string key;
  int32_t priority = 0;               // Higher runs first.
  const Model* warm_start = nullptr;  // Only its main fit is sent.
  std::string dataset_name;           // Labels data that is uploaded with the job.
  std::function<void(int64_t sent_bytes, int64_t total_bytes)> on_upload;
};

struct UploadOptions {
  std::string name;
  std::function<void(int64_t sent_bytes, int64_t total_bytes)> on_upload;
};

struct JobPage {
  std::vector<Job> jobs;  // The newest first.
  std::string next_page;  // Empty on the last page.
};

// The server's catalogue entry of a problem.
struct ProblemDescription {
  struct Option {
    std::string field;  // "spec.linear.l1_ratio"
    std::string flag;   // "--l1-ratio"
    std::string value_name;
    std::string help;
    std::vector<std::string> choices;
  };
  struct Algorithm {
    std::string name;
    std::string summary;
  };
  std::string name;
  std::string summary;
  std::string objective;
  std::vector<std::string> penalties;
  std::vector<Option> options;
  std::vector<Algorithm> algorithms;
};

class Connection;

// Cheap to copy and safe to use from many threads. Callbacks run on the calling thread. Every call
// survives a restart of the server, and a repeated submission never makes a second job.
//
// A bad request is INVALID_ARGUMENT, and its message starts with the field: "spec.linear.tau: ...".
// An unknown id is NOT_FOUND.
class Client {
 public:
  using EventCallback = std::function<void(const JobEvent&)>;

  // `address` is HOST:PORT, or tls://HOST:PORT. UNAVAILABLE if no Nadir server answers there, and
  // UNAUTHENTICATED if it wants another token.
  static absl::StatusOr<Client> Connect(const std::string& address, ClientOptions options = {},
                                        const CallOptions& call = {});
  explicit Client(std::shared_ptr<const Connection> connection);

  // Submits, watches and returns the model. The job stays on the server. A deadline or a stop
  // cancels the job and waits for it to end; the error then names it, for GetModel.
  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const EventCallback& on_event = {},
                              const CallOptions& call = {}) const;

  // Uploads the data for this job alone: it goes when the job is deleted.
  absl::StatusOr<Job> Submit(const Spec& spec, const Dataset& dataset,
                             const SubmitOptions& options = {}, const CallOptions& call = {}) const;
  absl::StatusOr<Job> Submit(const Spec& spec, const std::string& dataset_id,
                             const SubmitOptions& options = {}, const CallOptions& call = {}) const;

  // Passes on the events after `after_sequence` until the final one, then returns the job.
  absl::StatusOr<Job> Watch(const std::string& job_id, const EventCallback& on_event,
                            int64_t after_sequence = 0, const CallOptions& call = {}) const;
  // Returns the job once its state is final.
  absl::StatusOr<Job> Wait(const std::string& job_id, const CallOptions& call = {}) const;
  absl::StatusOr<Job> GetJob(const std::string& job_id, const CallOptions& call = {}) const;
  // `page` is empty or a JobPage::next_page. A `page_size` of 0 means 100; the most is 1000.
  absl::StatusOr<JobPage> ListJobs(const std::string& page = "", int page_size = 0,
                                   const CallOptions& call = {}) const;
  // Returns at once. A running job stops within a second; Wait gives its outcome. Cancelling a
  // finished job changes nothing.
  absl::StatusOr<Job> Cancel(const std::string& job_id, const CallOptions& call = {}) const;
  // Deletes a job, its model and the data uploaded for it. FAILED_PRECONDITION until it is final.
  absl::Status Delete(const std::string& job_id, const CallOptions& call = {}) const;

  // FAILED_PRECONDITION if the job has no model (yet); for a failed job, Job::error says why.
  absl::StatusOr<Model> GetModel(const std::string& job_id, const CallOptions& call = {}) const;
  // GetModel, then Delete; the model is returned even if Delete fails. An embedded server hands it
  // over without a copy.
  absl::StatusOr<Model> TakeModel(const std::string& job_id, const CallOptions& call = {}) const;

  // Predicts on the server with a job's model. For a forecast, pass a dataset without rows.
  absl::StatusOr<Predictions> Predict(const std::string& job_id, const Dataset& dataset,
                                      const PredictOptions& options = {},
                                      const CallOptions& call = {}) const;
  absl::StatusOr<Predictions> Predict(const std::string& job_id, const std::string& dataset_id,
                                      const PredictOptions& options = {},
                                      const CallOptions& call = {}) const;

  // Stores data until DeleteDataset. The same data under the same name gives the same id.
  absl::StatusOr<DatasetInfo> Upload(const Dataset& dataset, const UploadOptions& options = {},
                                     const CallOptions& call = {}) const;
  // All of them, the newest first.
  absl::StatusOr<std::vector<DatasetInfo>> ListDatasets(const CallOptions& call = {}) const;
  // FAILED_PRECONDITION while a queued or running job needs it.
  absl::Status DeleteDataset(const std::string& dataset_id, const CallOptions& call = {}) const;

  absl::StatusOr<std::vector<ProblemDescription>> ListProblems(const CallOptions& call = {}) const;

 private:
  std::shared_ptr<const Connection> connection_;
};

}  // namespace nadir
