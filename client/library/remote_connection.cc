// The connection to a server across the network.
#include <absl/strings/numbers.h>
#include <absl/time/clock.h>
#include <grpcpp/channel.h>

#include <algorithm>
#include <limits>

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

// A smaller upload is not worth the round trip that makes it resumable.
constexpr int64_t kResumableBytes = 4 << 20;
constexpr absl::Duration kFarewellPatience = absl::Seconds(1);

v1::JobRequest Naming(const std::string& job) {
  v1::JobRequest request;
  request.set_job(job);
  return request;
}

// From a table's whole schema and data. Unlike a dataset, it may have no rows.
absl::StatusOr<Dataset> TableOf(const v1::DatasetSchema& schema, std::string_view data) {
  Dataset owner;
  if (schema.rows() == 0) {
    for (const auto& column : schema.columns()) owner.columns.push_back({column.name(), Values()});
    return owner;
  }
  NADIR_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes, ArraySizes(schema));
  std::vector<std::string_view> arrays;
  for (const size_t size : sizes) {
    if (size > data.size()) return absl::DataLossError("the server's predictions are cut short");
    std::vector<double> aligned(size / sizeof(double) + 1);
    data.remove_prefix(data.copy(reinterpret_cast<char*>(aligned.data()), size));
    arrays.push_back(ValueBytes(owner.Own(std::move(aligned))).substr(0, size));
  }
  Dataset table = Assemble(schema, arrays);
  table.Own(std::move(owner.owners));
  NADIR_RETURN_IF_ERROR(CheckStructure(table));
  return table;
}

// The data that the server kept of an interrupted upload. It answers the first message.
template <class Stream>
int64_t AwaitReceivedBytes(Stream& stream, const grpc::ClientContext& context) {
  stream.WaitForInitialMetadata();
  const auto& headers = context.GetServerInitialMetadata();
  const auto found = headers.find(kReceivedBytesHeader);
  uint64_t bytes = 0;
  const bool told = found != headers.end() &&
                    absl::SimpleAtoi({found->second.data(), found->second.size()}, &bytes);
  return told && bytes <= kMaxDatasetBytes ? static_cast<int64_t>(bytes) : 0;
}

// Writes the schema, then the data after the first `skip` bytes. If the server stops listening, the
// stream's final status says why.
template <class Request, class Stream>
void WriteDataset(Stream& stream, const Dataset& dataset, int64_t skip,
                  const Connection::UploadCallback& on_upload) {
  const int64_t total = ArrayBytes(dataset);
  int64_t sent = skip;
  SendChunks(
      dataset,
      [&](v1::DatasetChunk& chunk) {
        Request request;
        request.mutable_chunk()->Swap(&chunk);
        if (!stream.Write(request)) return false;
        sent += std::ssize(request.chunk().data());
        if (on_upload) on_upload(sent, total);
        return true;
      },
      skip);
}

// Checks the dataset's names. If all of it fits in a chunk, puts it in `first` and returns true.
template <class Request>
absl::StatusOr<bool> PackIfSmall(const Dataset& dataset, Request& first) {
  v1::DatasetSchema schema = SchemaOf(dataset);
  NADIR_RETURN_IF_ERROR(CheckMessage(schema));
  if (schema.ByteSizeLong() + ArrayBytes(dataset) > kChunkBytes) return false;
  v1::DatasetChunk& chunk = *first.mutable_chunk();
  *chunk.mutable_schema() = std::move(schema);
  for (std::string_view array : ArraysOf(dataset)) chunk.mutable_data()->append(array);
  return true;
}

class RemoteConnection final : public Connection {
 public:
  RemoteConnection(const Route& route, ClientOptions options)
      : channel_(route, std::move(options)), stub_(v1::Nadir::NewStub(channel_.get())) {}

  bool connected() const { return channel_.connected(); }

  absl::Status Greet(const CallOptions& call) const {
    v1::ServerInfo info;
    return channel_.CallOnce(
        call, [&](auto& context) { return stub_->GetServerInfo(&context, {}, &info); });
  }

  absl::StatusOr<v1::Job> Submit(const v1::SubmitJobRequest& request, const Dataset* dataset,
                                 const UploadCallback& on_upload,
                                 const CallOptions& call) const override {
    v1::UploadAndSubmitJobRequest first;
    *first.mutable_submit() = request;
    first.mutable_submit()->set_request_id(RandomId());  // A second try makes no second job.
    if (dataset == nullptr) return Unary(&Stub::SubmitJob, first.submit(), call);
    NADIR_RETURN_IF_ERROR(CheckMessage(request));
    return Send(&Stub::UploadAndSubmitJob, first, *dataset, on_upload, call);
  }

  absl::StatusOr<v1::Job> Watch(const std::string& job, int64_t after_sequence,
                                const EventCallback& on_event,
                                const CallOptions& call) const override {
    if (after_sequence == std::numeric_limits<int64_t>::max()) {
      return Unary(&Stub::WaitJob, Naming(job), call);
    }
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
    std::string data;
    NADIR_RETURN_IF_ERROR(channel_.Call(call, [&](auto& context) {
      const auto stream = stub_->Predict(&context);
      if (stream->Write(request) && dataset != nullptr) {
        WriteDataset<v1::PredictRequest>(*stream, *dataset, 0, {});
      }
      stream->WritesDone();
      whole.Clear();
      data.clear();
      for (v1::PredictResponse response; stream->Read(&response);) {
        data += response.chunk().data();
        response.mutable_chunk()->clear_data();
        whole.MergeFrom(response);
      }
      return stream->Finish();
    }));
    NADIR_ASSIGN_OR_RETURN(Dataset table, TableOf(whole.chunk().schema(), data));
    Predictions result{std::move(table), EachFromProto(whole.scores()), ToVector(whole.notes())};
    for (const v1::InlineArray& array : whole.arrays()) {
      result.annex.arrays[array.name()] =
          Tensor::Of(ToVector(array.values()), ToVector(array.shape()));
    }
    return result;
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
      Method<std::unique_ptr<grpc::ClientWriter<Request>>, Response*> method, Request first,
      const Dataset& dataset, const UploadCallback& on_upload, const CallOptions& call) const {
    const int64_t bytes = ArrayBytes(dataset);
    NADIR_ASSIGN_OR_RETURN(const bool whole, PackIfSmall(dataset, first));
    const bool resumable = bytes > kResumableBytes;
    if (resumable) first.set_upload(RandomId());
    Response response;
    const absl::Status status = channel_.Call(call, [&](auto& context) {
      const auto stream = (*stub_.*method)(&context, &response);
      if (whole) {
        stream->WriteLast(first, {});
        if (on_upload) on_upload(bytes, bytes);
        return stream->Finish();
      }
      if (stream->Write(first)) {
        const int64_t skip = resumable ? AwaitReceivedBytes(*stream, context) : 0;
        WriteDataset<Request>(*stream, dataset, skip, on_upload);
      }
      stream->WritesDone();
      return stream->Finish();
    });
    if (status.ok()) return response;
    if (resumable && !CheckCall(call).ok()) Abandon(first.upload());
    return status;
  }

  // The server cannot tell a caller who has given up from one who will be back.
  void Abandon(const std::string& upload) const {
    v1::UploadRequest request;
    request.set_upload(upload);
    v1::DeleteResponse response;
    const auto ask = [&](auto& context) {
      return stub_->DeleteUpload(&context, request, &response);
    };
    channel_.CallOnce({.deadline = absl::Now() + kFarewellPatience}, ask).IgnoreError();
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
  NADIR_ASSIGN_OR_RETURN(const Route route, PlanRoute(address, options));
  const absl::Time deadline = std::min(call.deadline, absl::Now() + options.connect_timeout);
  auto connection = std::make_shared<RemoteConnection>(route, std::move(options));
  const absl::Status greeted = connection->Greet({deadline, call.stop});
  if (greeted.ok()) return Client(std::move(connection));
  NADIR_RETURN_IF_ERROR(CheckCall(call));
  if (absl::IsUnauthenticated(greeted) || absl::IsResourceExhausted(greeted)) return greeted;
  if (absl::IsUnavailable(greeted) && connection->connected()) {
    return absl::UnavailableError(fmt::format("the server at {} is unavailable: {}", address,
                                              std::string(greeted.message())));
  }
  const std::string_view doubt =
      route.tls
          ? "that the server uses TLS, and that its certificate is trusted and names this host"
          : "and write tls://HOST:PORT if the server uses TLS";
  return absl::UnavailableError(fmt::format(
      "no Nadir server answers at {}; start nadir-server, or check the address, {} ({})", address,
      doubt, std::string(greeted.message())));
}

}  // namespace nadir
