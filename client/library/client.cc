// Plain types to messages and back, above either kind of connection.
#include "client/library/client.h"

#include <absl/time/clock.h>

#include <limits>

#include "client/library/connection.h"
#include "core/types/online_state.h"
#include "core/types/status.h"
#include "proto/model_file.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

constexpr absl::Duration kCancelPatience = absl::Seconds(2);

template <class Message>
auto Plain(const absl::StatusOr<Message>& message)
    -> absl::StatusOr<decltype(FromProto(*message))> {
  if (!message.ok()) return message.status();
  return FromProto(*message);
}

absl::StatusOr<std::string> SerializeMainFit(const Model& model) {
  if (model.chosen.value_or(0) < 0 || model.chosen.value_or(0) >= std::ssize(model.path)) {
    return Invalid("warm_start: the model has no fit to start from");
  }
  return SerializeModel({.spec = model.spec,
                         .summary = model.summary,
                         .encoding = model.encoding,
                         .path = {model.MainFit()},
                         .chosen = 0,
                         .state = model.state.contains(kStepCount) ? model.state : SolverState(),
                         .annex = model.annex});
}

absl::StatusOr<v1::SubmitJobRequest> SubmitRequest(const Spec& spec, const SubmitOptions& options) {
  v1::SubmitJobRequest request;
  *request.mutable_spec() = ToProto(spec);
  request.set_key(options.key);
  request.set_priority(options.priority);
  request.set_dataset_name(FitLabel(options.dataset_name));
  if (options.warm_start != nullptr) {
    NADIR_ASSIGN_OR_RETURN(*request.mutable_warm_start(), SerializeMainFit(*options.warm_start));
  }
  return request;
}

v1::PredictRequest PredictRequest(const std::string& job_id, const PredictOptions& options) {
  v1::PredictRequest request;
  request.set_job(job_id);
  request.set_raw(true);
  if (options.lambda) request.set_lambda(*options.lambda);
  request.set_score(options.score);
  if (options.threshold) request.set_threshold(*options.threshold);
  if (options.top) request.set_top(*options.top);
  if (options.steps) request.set_steps(*options.steps);
  request.set_transform(options.transform);
  if (options.gamma) request.set_gamma(*options.gamma);
  request.set_decision(options.decision);
  return request;
}

ProblemDescription Describe(const v1::Problem& message) {
  ProblemDescription problem{message.name(), message.summary(), message.objective(),
                             ToVector(message.penalties())};
  for (const v1::Problem::Option& option : message.options()) {
    problem.options.push_back({option.field(), option.flag(), option.value_name(), option.help(),
                               ToVector(option.choices())});
  }
  for (const v1::Problem::Algorithm& algorithm : message.algorithms()) {
    problem.algorithms.push_back({algorithm.name(), algorithm.summary()});
  }
  return problem;
}

}  // namespace

absl::Status CheckCall(const CallOptions& call) {
  if (call.stop.stop_requested()) return absl::CancelledError("the call was stopped");
  if (absl::Now() >= call.deadline) return absl::DeadlineExceededError("the deadline has passed");
  return absl::OkStatus();
}

Client::Client(std::shared_ptr<const Connection> connection) : connection_(std::move(connection)) {}

absl::StatusOr<Model> Client::Solve(const Spec& spec, const Dataset& dataset,
                                    const EventCallback& on_event, const CallOptions& call) const {
  NADIR_ASSIGN_OR_RETURN(const Job submitted, Submit(spec, dataset, {}, call));
  const std::string& id = submitted.id;
  const absl::StatusOr<Job> job = Watch(id, on_event, 0, call);
  if (job.ok()) {
    NADIR_RETURN_IF_ERROR(job->error);
    return GetModel(id, call);
  }
  // Nobody else knows of this job, and an embedded one is still reading the caller's memory.
  const bool given_up = absl::IsCancelled(job.status()) || absl::IsDeadlineExceeded(job.status());
  if (given_up && Cancel(id, {.deadline = absl::Now() + kCancelPatience}).ok()) {
    Wait(id).IgnoreError();
  }
  return absl::Status(job.status().code(),
                      fmt::format("job {}: {}", id, std::string(job.status().message())));
}

absl::StatusOr<Job> Client::Submit(const Spec& spec, const Dataset& dataset,
                                   const SubmitOptions& options, const CallOptions& call) const {
  NADIR_RETURN_IF_ERROR(CheckStructure(dataset));
  NADIR_ASSIGN_OR_RETURN(const v1::SubmitJobRequest request, SubmitRequest(spec, options));
  return Plain(connection_->Submit(request, &dataset, options.on_upload, call));
}

absl::StatusOr<Job> Client::Submit(const Spec& spec, const std::string& dataset_id,
                                   const SubmitOptions& options, const CallOptions& call) const {
  NADIR_ASSIGN_OR_RETURN(v1::SubmitJobRequest request, SubmitRequest(spec, options));
  request.set_dataset(dataset_id);
  return Plain(connection_->Submit(request, nullptr, {}, call));
}

absl::StatusOr<Job> Client::Watch(const std::string& job_id, const EventCallback& on_event,
                                  int64_t after_sequence, const CallOptions& call) const {
  const auto pass_on = [&](const v1::JobEvent& event) {
    if (on_event) on_event(FromProto(event));
  };
  return Plain(connection_->Watch(job_id, after_sequence, pass_on, call));
}

absl::StatusOr<Job> Client::Wait(const std::string& job_id, const CallOptions& call) const {
  return Watch(job_id, {}, std::numeric_limits<int64_t>::max(), call);
}

absl::StatusOr<Job> Client::GetJob(const std::string& job_id, const CallOptions& call) const {
  return Plain(connection_->GetJob(job_id, call));
}

absl::StatusOr<JobPage> Client::ListJobs(const std::string& page, int page_size,
                                         const CallOptions& call) const {
  v1::ListRequest request;
  request.set_page(page);
  request.set_page_size(page_size);
  NADIR_ASSIGN_OR_RETURN(const auto response, connection_->ListJobs(request, call));
  return JobPage{EachFromProto(response.jobs()), response.next_page()};
}

absl::StatusOr<Job> Client::Cancel(const std::string& job_id, const CallOptions& call) const {
  return Plain(connection_->Cancel(job_id, call));
}

absl::Status Client::Delete(const std::string& job_id, const CallOptions& call) const {
  return connection_->Delete(job_id, call);
}

absl::StatusOr<Model> Client::GetModel(const std::string& job_id, const CallOptions& call) const {
  NADIR_ASSIGN_OR_RETURN(const auto model, connection_->GetModel(job_id, call));
  if (model.use_count() > 1) return *model;
  return std::move(*model);
}

absl::StatusOr<Model> Client::TakeModel(const std::string& job_id, const CallOptions& call) const {
  NADIR_ASSIGN_OR_RETURN(const auto model, connection_->GetModel(job_id, call));
  // The job may be gone even if this fails, so the model is returned either way.
  Delete(job_id, call).IgnoreError();
  if (model.use_count() > 1) return *model;
  return std::move(*model);
}

absl::StatusOr<Predictions> Client::Predict(const std::string& job_id, const Dataset& dataset,
                                            const PredictOptions& options,
                                            const CallOptions& call) const {
  v1::PredictRequest request = PredictRequest(job_id, options);
  if (dataset.rows == 0) {
    request.set_no_data(true);
    return connection_->Predict(request, nullptr, call);
  }
  NADIR_RETURN_IF_ERROR(CheckStructure(dataset));
  return connection_->Predict(request, &dataset, call);
}

absl::StatusOr<Predictions> Client::Predict(const std::string& job_id,
                                            const std::string& dataset_id,
                                            const PredictOptions& options,
                                            const CallOptions& call) const {
  v1::PredictRequest request = PredictRequest(job_id, options);
  request.set_dataset(dataset_id);
  return connection_->Predict(request, nullptr, call);
}

absl::StatusOr<DatasetInfo> Client::Upload(const Dataset& dataset, const UploadOptions& options,
                                           const CallOptions& call) const {
  NADIR_RETURN_IF_ERROR(CheckStructure(dataset));
  return Plain(connection_->Upload(dataset, {FitLabel(options.name), options.on_upload}, call));
}

absl::StatusOr<std::vector<DatasetInfo>> Client::ListDatasets(const CallOptions& call) const {
  std::vector<DatasetInfo> datasets;
  v1::ListRequest request;
  do {
    NADIR_ASSIGN_OR_RETURN(const auto response, connection_->ListDatasets(request, call));
    for (const v1::Dataset& dataset : response.datasets()) datasets.push_back(FromProto(dataset));
    request.set_page(response.next_page());
  } while (!request.page().empty());
  return datasets;
}

absl::Status Client::DeleteDataset(const std::string& dataset_id, const CallOptions& call) const {
  return connection_->DeleteDataset(dataset_id, call);
}

absl::StatusOr<std::vector<ProblemDescription>> Client::ListProblems(
    const CallOptions& call) const {
  NADIR_ASSIGN_OR_RETURN(const auto response, connection_->ListProblems(call));
  std::vector<ProblemDescription> problems;
  for (const v1::Problem& problem : response.problems()) problems.push_back(Describe(problem));
  return problems;
}

}  // namespace nadir
