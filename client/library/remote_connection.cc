// The connection to a server across the network.
#include <absl/time/clock.h>
#include <grpcpp/channel.h>

#include <algorithm>

#include "client/library/channel.h"
#include "client/library/connection.h"
#include "core/types/status.h"
#include "nadir/v1/service.grpc.pb.h"
#include "proto/dataset.h"
#include "proto/model_file.h"
#include "proto/translate.h"

namespace nadir {
namespace {

using Stub = v1::Nadir::Stub;

v1::JobRequest Naming(const std::string& job) {
  v1::JobRequest request;
  request.set_job(job);
  return request;
}

// Writes `first`, then the dataset in messages of the same type. If the server stops listening,
// the stream's final status says why.
template <class Stream, class Request>
void WriteDataset(Stream& stream, const Request& first, const Dataset& dataset,
                  const Connection::UploadCallback& on_upload) {
  if (!stream.Write(first)) return;
  const int64_t total = ArrayBytes(dataset);
  int64_t sent = 0;
  SendChunks(dataset, [&](v1::DatasetChunk& chunk) {
    Request request;
    request.mutable_chunk()->Swap(&chunk);
    if (!stream.Write(request)) return false;
    sent += std::ssize(request.chunk().data());
    if (on_upload) on_upload(sent, total);
    return true;
  });
}

// Appends a response's rows to those before it.
void Append(v1::PredictResponse& response, v1::PredictResponse& whole) {
  for (int k = 0; k < response.columns_size(); ++k) {
    if (k == whole.columns_size()) whole.add_columns();
    whole.mutable_columns(k)->MergeFrom(response.columns(k));
  }
  response.clear_columns();
  whole.MergeFrom(response);
}

class RemoteConnection final : public Connection {
 public:
  RemoteConnection(const Address& address, ClientOptions options)
      : channel_(address, std::move(options)), stub_(v1::Nadir::NewStub(channel_.get())) {}

  absl::Status Greet(const CallOptions& call) const {
    v1::ServerInfo info;
    return channel_.CallOnce(
        call, [&](auto& context) { return stub_->GetServerInfo(&context, {}, &info); });
  }

  absl::StatusOr<v1::Job> Submit(const v1::SubmitJobRequest& request, const Dataset* dataset,
                                 const UploadCallback& on_upload,
                                 const CallOptions& call) const override {
    if (dataset == nullptr) return Unary(&Stub::SubmitJob, request, call);
    NADIR_RETURN_IF_ERROR(CheckMessage(request));
    v1::UploadAndSubmitJobRequest first;
    *first.mutable_submit() = request;
    return Send(&Stub::UploadAndSubmitJob, first, *dataset, on_upload, call);
  }

  absl::StatusOr<v1::Job> Watch(const std::string& job, int64_t after_sequence,
                                const EventCallback& on_event,
                                const CallOptions& call) const override {
    v1::WatchJobRequest request;
    request.set_job(job);
    request.set_after_sequence(after_sequence);
    v1::JobEvent last;
    const absl::Status status = Receive(&Stub::WatchJob, request, last, call, [&] {
      request.set_after_sequence(last.sequence());
      on_event(last);
    });
    if (last.has_job()) return last.job();
    NADIR_RETURN_IF_ERROR(status);
    return GetJob(job, call);  // The final event was not after `after_sequence`.
  }

  absl::StatusOr<v1::Job> GetJob(const std::string& job, const CallOptions& call) const override {
    return Unary(&Stub::GetJob, Naming(job), call);
  }

  absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::ListRequest& request,
                                                const CallOptions& call) const override {
    return Unary(&Stub::ListJobs, request, call);
  }

  absl::StatusOr<v1::Job> Cancel(const std::string& job, const CallOptions& call) const override {
    return Unary(&Stub::CancelJob, Naming(job), call);
  }

  absl::Status Delete(const std::string& job, const CallOptions& call) const override {
    return Remove(&Stub::DeleteJob, Naming(job), call);
  }

  absl::StatusOr<std::shared_ptr<Model>> GetModel(const std::string& job,
                                                  const CallOptions& call) const override {
    v1::DownloadModelRequest request;
    request.set_job(job);
    v1::ModelChunk chunk;
    std::string bytes;
    NADIR_RETURN_IF_ERROR(Receive(&Stub::DownloadModel, request, chunk, call, [&] {
      bytes += chunk.data();
      request.set_offset(std::ssize(bytes));
    }));
    absl::StatusOr<Model> model = ParseModel(bytes);
    if (!model.ok()) return absl::DataLossError(model.status().message());
    return std::make_shared<Model>(*std::move(model));
  }

  absl::StatusOr<Predictions> Predict(const v1::PredictRequest& request, const Dataset* dataset,
                                      const CallOptions& call) const override {
    NADIR_RETURN_IF_ERROR(CheckMessage(request));
    if (dataset != nullptr) NADIR_RETURN_IF_ERROR(CheckMessage(SchemaOf(*dataset)));
    v1::PredictResponse whole;
    NADIR_RETURN_IF_ERROR(channel_.Call(call, [&](auto& context) {
      const auto stream = stub_->Predict(&context);
      if (dataset != nullptr) {
        WriteDataset(*stream, request, *dataset, {});
      } else {
        stream->Write(request);
      }
      stream->WritesDone();
      whole.Clear();
      for (v1::PredictResponse response; stream->Read(&response);) Append(response, whole);
      return stream->Finish();
    }));
    v1::InlineDataset rows;
    rows.mutable_columns()->Swap(whole.mutable_columns());
    NADIR_ASSIGN_OR_RETURN(Dataset table, FromProto(rows));
    return Predictions{std::move(table), EachFromProto(whole.scores()), ToVector(whole.notes())};
  }

  absl::StatusOr<v1::Dataset> Upload(const Dataset& dataset, const UploadOptions& options,
                                     const CallOptions& call) const override {
    v1::UploadDatasetRequest first;
    first.set_name(options.name);
    return Send(&Stub::UploadDataset, first, dataset, options.on_upload, call);
  }

  absl::StatusOr<v1::ListDatasetsResponse> ListDatasets(const v1::ListRequest& request,
                                                        const CallOptions& call) const override {
    return Unary(&Stub::ListDatasets, request, call);
  }

  absl::Status DeleteDataset(const std::string& dataset, const CallOptions& call) const override {
    v1::DatasetRequest request;
    request.set_dataset(dataset);
    return Remove(&Stub::DeleteDataset, request, call);
  }

  absl::StatusOr<v1::ListProblemsResponse> ListProblems(const CallOptions& call) const override {
    return Unary(&Stub::ListProblems, v1::ListProblemsRequest(), call);
  }

 private:
  template <class Result, class... Arguments>
  using Method = Result (Stub::*)(grpc::ClientContext*, Arguments...);

  template <class Request, class Response>
  absl::StatusOr<Response> Unary(Method<grpc::Status, const Request&, Response*> method,
                                 const Request& request, const CallOptions& call) const {
    NADIR_RETURN_IF_ERROR(CheckMessage(request));
    Response response;
    NADIR_RETURN_IF_ERROR(channel_.Call(
        call, [&](auto& context) { return (*stub_.*method)(&context, request, &response); }));
    return response;
  }

  // NOT_FOUND on a later attempt means that an earlier one worked and only its answer was lost.
  template <class Request>
  absl::Status Remove(Method<grpc::Status, const Request&, v1::DeleteResponse*> method,
                      const Request& request, const CallOptions& call) const {
    NADIR_RETURN_IF_ERROR(CheckMessage(request));
    int attempts = 0;
    v1::DeleteResponse response;
    const absl::Status status = channel_.Call(call, [&](auto& context) {
      ++attempts;
      return (*stub_.*method)(&context, request, &response);
    });
    return attempts > 1 && absl::IsNotFound(status) ? absl::OkStatus() : status;
  }

  template <class Request, class Response>
  absl::StatusOr<Response> Send(
      Method<std::unique_ptr<grpc::ClientWriter<Request>>, Response*> method, const Request& first,
      const Dataset& dataset, const UploadCallback& on_upload, const CallOptions& call) const {
    NADIR_RETURN_IF_ERROR(CheckMessage(SchemaOf(dataset)));
    Response response;
    NADIR_RETURN_IF_ERROR(channel_.Call(call, [&](auto& context) {
      const auto stream = (*stub_.*method)(&context, &response);
      WriteDataset(*stream, first, dataset, on_upload);
      stream->WritesDone();
      return stream->Finish();
    }));
    return response;
  }

  // Calls `on_response` after each read into `response`. It moves `request` on, so that a later
  // attempt resumes.
  template <class Request, class Response>
  absl::Status Receive(Method<std::unique_ptr<grpc::ClientReader<Response>>, const Request&> method,
                       const Request& request, Response& response, const CallOptions& call,
                       absl::FunctionRef<void()> on_response) const {
    NADIR_RETURN_IF_ERROR(CheckMessage(request));
    return channel_.Call(call, [&](auto& context) {
      const auto stream = (*stub_.*method)(&context, request);
      while (stream->Read(&response)) on_response();
      return stream->Finish();
    });
  }

  Channel channel_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace

absl::StatusOr<Client> Client::Connect(const std::string& address, ClientOptions options,
                                       const CallOptions& call) {
  NADIR_ASSIGN_OR_RETURN(const Address parsed, Address::Parse(address));
  const absl::Time deadline = std::min(call.deadline, absl::Now() + options.connect_timeout);
  auto connection = std::make_shared<RemoteConnection>(parsed, std::move(options));
  const absl::Status greeted = connection->Greet({deadline, call.stop});
  if (greeted.ok()) return Client(std::move(connection));
  NADIR_RETURN_IF_ERROR(CheckCall(call));
  return absl::UnavailableError(
      fmt::format("no Nadir server answers at {}; check the address, or start nadir-server ({})",
                  address, std::string(greeted.message())));
}

}  // namespace nadir
