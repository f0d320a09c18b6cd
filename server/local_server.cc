// The service with its store in memory, called directly rather than through gRPC.
#include "server/local_server.h"

#include "client/library/connection.h"
#include "core/types/status.h"
#include "proto/translate.h"
#include "server/jobs/requests.h"
#include "server/jobs/scheduler.h"
#include "server/jobs/service.h"
#include "server/store/memory_shelf.h"

namespace nadir {
namespace {

constexpr const char* kOwner = "";
// Limits keep users from crowding each other out, and here there is only one.
constexpr Limits kNoLimits{
    .fits = kUnlimited, .stored_bytes = kUnlimited, .queued_jobs = kUnlimited};

class LocalConnection final : public Connection {
 public:
  LocalConnection(Service& service, MemoryShelf& shelf) : service_(service), shelf_(shelf) {}

  absl::StatusOr<v1::Job> Submit(const v1::SubmitJobRequest& request, const Dataset* dataset,
                                 const UploadCallback& /*on_upload*/,
                                 const CallOptions& call) const override {
    const auto keep_going = [&] { return CheckCall(call); };
    NADIR_RETURN_IF_ERROR(service_.CheckSubmission(request));
    if (dataset == nullptr) return service_.Submit(kOwner, request, nullptr, keep_going);
    StagedDataset staged(shelf_);
    shelf_.PutDataset(staged, *dataset);
    return service_.Submit(kOwner, request, &staged, keep_going);
  }

  absl::StatusOr<v1::Job> Watch(const std::string& job, int64_t after_sequence,
                                const EventCallback& on_event,
                                const CallOptions& call) const override {
    NADIR_RETURN_IF_ERROR(CheckSequence(after_sequence));
    NADIR_ASSIGN_OR_RETURN(const auto feed, service_.FindFeed(kOwner, job));
    return feed->Follow(after_sequence, on_event, [&] { return CheckCall(call); });
  }

  absl::StatusOr<v1::Job> GetJob(const std::string& job, const CallOptions&) const override {
    return service_.GetJob(kOwner, job);
  }

  absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::ListRequest& request,
                                                const CallOptions&) const override {
    return service_.ListJobs(kOwner, request);
  }

  absl::StatusOr<v1::Job> Cancel(const std::string& job, const CallOptions&) const override {
    return service_.Cancel(kOwner, job);
  }

  absl::Status Delete(const std::string& job, const CallOptions&) const override {
    return service_.DeleteJob(kOwner, job);
  }

  absl::StatusOr<std::shared_ptr<Model>> GetModel(const std::string& job,
                                                  const CallOptions&) const override {
    return service_.LoadModel(kOwner, job);
  }

  absl::StatusOr<Predictions> Predict(const v1::PredictRequest& request, const Dataset* dataset,
                                      const CallOptions& call) const override {
    StagedDataset staged(shelf_);
    if (dataset != nullptr) shelf_.PutDataset(staged, *dataset);
    return service_.Predict(kOwner, request, dataset ? &staged : nullptr,
                            [&] { return CheckCall(call); });
  }

  absl::StatusOr<v1::Dataset> Upload(const Dataset& dataset, const UploadOptions& options,
                                     const CallOptions& call) const override {
    StagedDataset staged(shelf_);
    shelf_.PutDataset(staged, dataset);
    return service_.AddDataset(kOwner, staged, options.name, [&] { return CheckCall(call); });
  }

  absl::StatusOr<v1::ListDatasetsResponse> ListDatasets(const v1::ListRequest& request,
                                                        const CallOptions&) const override {
    return service_.ListDatasets(kOwner, request);
  }

  absl::Status DeleteDataset(const std::string& dataset, const CallOptions&) const override {
    return service_.DeleteDataset(kOwner, dataset);
  }

  absl::StatusOr<v1::ListProblemsResponse> ListProblems(const CallOptions&) const override {
    return DescribeProblems();
  }

 private:
  Service& service_;
  MemoryShelf& shelf_;
};

class LocalServer final : public EmbeddedServer {
 public:
  LocalServer(std::unique_ptr<MemoryShelf> shelf, std::unique_ptr<JobStore> store, Solver solver)
      : shelf_(std::move(shelf)),
        store_(std::move(store)),
        queue_(*store_),
        service_(*store_, *shelf_, queue_,
                 {.solver = solver, .limits = kNoLimits, .cores = AvailableCores()}),
        client_(std::make_shared<LocalConnection>(service_, *shelf_)),
        scheduler_(*store_, *shelf_, queue_,
                   {.run = {.checkpoint_every = absl::InfiniteDuration(), .drain = {}}}) {
    scheduler_.Start([&] { return MakeThreadWorker(solver, *shelf_); });
  }

  const Client& client() const override { return client_; }

 private:
  std::unique_ptr<MemoryShelf> shelf_;
  std::unique_ptr<JobStore> store_;
  JobQueue queue_;
  Service service_;
  Client client_;
  Scheduler scheduler_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<EmbeddedServer>> StartLocalServer(Solver solver) {
  solver.validate = nullptr;  // The solve follows at once, and would read the data a second time.
  auto shelf = std::make_unique<MemoryShelf>();
  NADIR_ASSIGN_OR_RETURN(std::unique_ptr<JobStore> store, OpenSqliteStore(":memory:", *shelf));
  return std::make_unique<LocalServer>(std::move(shelf), std::move(store), solver);
}

}  // namespace nadir
