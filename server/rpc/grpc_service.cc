#include "server/rpc/grpc_service.h"

#include <limits>
#include <new>

#include "core/types/status.h"
#include "nadir/v1/service.grpc.pb.h"
#include "proto/dataset.h"
#include "proto/translate.h"
#include "proto/wire.h"
#include "server/rpc/caller.h"
#include "server/rpc/replies.h"
#include "server/store/dataset_file.h"

namespace nadir {
namespace {

using Context = grpc::ServerContext;

template <class Stream>
auto WritingTo(Stream* stream) {
  return
      [=](const auto& message) { return stream->Write(message) ? absl::OkStatus() : ClientGone(); };
}

class GrpcService final : public v1::Nadir::Service {
 public:
  GrpcService(nadir::Service& service, FolderShelf& shelf, const Tokens& tokens,
              v1::ServerInfo info, const std::atomic<bool>& closing)
      : service_(service),
        shelf_(shelf),
        tokens_(tokens),
        info_(std::move(info)),
        closing_(closing) {}

  grpc::Status SubmitJob(Context* context, const v1::SubmitJobRequest* request,
                         v1::Job* job) override {
    return Handle(*context, *request, job, [&]() -> absl::StatusOr<v1::Job> {
      NADIR_RETURN_IF_ERROR(service_.CheckSubmission(*request));
      const auto keep_going = [&] { return KeepGoing(*context); };
      if (!request->has_data()) return service_.Submit(*request, nullptr, keep_going);
      StagedDataset staged(shelf_);
      NADIR_RETURN_IF_ERROR(Store(request->data(), staged));
      return service_.Submit(*request, &staged, keep_going);
    });
  }

  grpc::Status UploadAndSubmitJob(Context* context,
                                  grpc::ServerReader<v1::UploadAndSubmitJobRequest>* stream,
                                  v1::Job* job) override {
    v1::UploadAndSubmitJobRequest first;
    stream->Read(&first);
    return Handle(*context, first, job, [&]() -> absl::StatusOr<v1::Job> {
      if (first.submit().source_case() != v1::SubmitJobRequest::SOURCE_NOT_SET) {
        return Invalid("submit: leave out `dataset` and `data`, since the chunks are the data");
      }
      NADIR_RETURN_IF_ERROR(service_.CheckSubmission(first.submit()));
      StagedDataset staged(shelf_);
      NADIR_RETURN_IF_ERROR(Receive(*context, first, *stream, staged));
      return service_.Submit(first.submit(), &staged, [&] { return KeepGoing(*context); });
    });
  }

  grpc::Status GetJob(Context* context, const v1::JobRequest* request, v1::Job* job) override {
    return Handle(*context, *request, job, [&] { return service_.GetJob(request->job()); });
  }

  grpc::Status ListJobs(Context* context, const v1::ListRequest* request,
                        v1::ListJobsResponse* response) override {
    return Handle(*context, *request, response, [&] { return service_.ListJobs(*request); });
  }

  grpc::Status WaitJob(Context* context, const v1::JobRequest* request, v1::Job* job) override {
    return Handle(*context, *request, job, [&] {
      return service_.Watch(
          request->job(), std::numeric_limits<int64_t>::max(), [](const v1::JobEvent&) {},
          [&] { return KeepGoing(*context); });
    });
  }

  grpc::Status WatchJob(Context* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::JobEvent>* stream) override {
    const auto write = [&](const v1::JobEvent& event) { stream->Write(event); };
    const auto keep_going = [&] { return KeepGoing(*context); };
    return Handle(*context, *request, [&] {
      return service_.Watch(request->job(), request->after_sequence(), write, keep_going).status();
    });
  }

  grpc::Status CancelJob(Context* context, const v1::JobRequest* request, v1::Job* job) override {
    return Handle(*context, *request, job, [&] { return service_.Cancel(request->job()); });
  }

  grpc::Status DeleteJob(Context* context, const v1::JobRequest* request,
                         v1::DeleteResponse*) override {
    return Handle(*context, *request, [&] { return service_.DeleteJob(request->job()); });
  }

  grpc::Status DownloadModel(Context* context, const v1::DownloadModelRequest* request,
                             grpc::ServerWriter<v1::ModelChunk>* stream) override {
    return Handle(*context, *request, [&]() -> absl::Status {
      NADIR_ASSIGN_OR_RETURN(const Item item, service_.FindModel(request->job()));
      NADIR_ASSIGN_OR_RETURN(const MappedFile file, shelf_.Open(item));
      return SendModelFile(file.bytes, request->offset(), WritingTo(stream));
    });
  }

  grpc::Status GetCoefficients(Context* context, const v1::GetCoefficientsRequest* request,
                               grpc::ServerWriter<v1::Coefficients>* stream) override {
    return Handle(*context, *request, [&]() -> absl::Status {
      NADIR_ASSIGN_OR_RETURN(const auto model, service_.LoadModel(request->job()));
      return SendCoefficients(*model, *request, WritingTo(stream));
    });
  }

  grpc::Status Predict(
      Context* context,
      grpc::ServerReaderWriter<v1::PredictResponse, v1::PredictRequest>* stream) override {
    v1::PredictRequest first;
    stream->Read(&first);
    return Handle(*context, first, [&]() -> absl::Status {
      NADIR_RETURN_IF_ERROR(service_.FindModel(first.job()).status());
      StagedDataset staged(shelf_);
      Dataset dataset;
      if (first.has_data()) {
        NADIR_ASSIGN_OR_RETURN(dataset, FromProto(first.data()));
      } else if (!first.has_dataset()) {
        NADIR_RETURN_IF_ERROR(Receive(*context, first, *stream, staged));
        NADIR_ASSIGN_OR_RETURN(dataset, shelf_.LoadDataset(staged.item()));
      }
      if (v1::PredictRequest more; stream->Read(&more)) {
        return Invalid("chunk: cannot follow `dataset` or `data`");
      }
      NADIR_ASSIGN_OR_RETURN(const Predictions predictions,
                             service_.Predict(first, first.has_dataset() ? nullptr : &dataset));
      return SendPredictions(predictions, WritingTo(stream));
    });
  }

  grpc::Status UploadDataset(Context* context, grpc::ServerReader<v1::UploadDatasetRequest>* stream,
                             v1::Dataset* dataset) override {
    v1::UploadDatasetRequest first;
    stream->Read(&first);
    return Handle(*context, first, dataset, [&]() -> absl::StatusOr<v1::Dataset> {
      NADIR_RETURN_IF_ERROR(CheckLabel("name", first.name()));
      StagedDataset staged(shelf_);
      NADIR_RETURN_IF_ERROR(Receive(*context, first, *stream, staged));
      return service_.AddDataset(staged, first.name(), [&] { return KeepGoing(*context); });
    });
  }

  grpc::Status ListDatasets(Context* context, const v1::ListRequest* request,
                            v1::ListDatasetsResponse* response) override {
    return Handle(*context, *request, response, [&] { return service_.ListDatasets(*request); });
  }

  grpc::Status DeleteDataset(Context* context, const v1::DatasetRequest* request,
                             v1::DeleteResponse*) override {
    return Handle(*context, *request, [&] { return service_.DeleteDataset(request->dataset()); });
  }

  grpc::Status ListProblems(Context* context, const v1::ListProblemsRequest* request,
                            v1::ListProblemsResponse* response) override {
    return Handle(*context, *request, response, DescribeProblems);
  }

  grpc::Status GetServerInfo(Context* context, const v1::GetServerInfoRequest* request,
                             v1::ServerInfo* info) override {
    return Handle(*context, *request, info, [&] { return info_; });
  }

 private:
  // Refuses a stranger or a request with unknown fields, and otherwise runs `body`.
  grpc::Status Handle(const Context& context, const google::protobuf::Message& request,
                      absl::FunctionRef<absl::Status()> body) const {
    absl::Status status = Authenticate(context, tokens_).status();
    if (status.ok()) status = CheckMessage(request);
    try {
      if (status.ok()) status = body();
    } catch (const std::bad_alloc&) {
      status = absl::ResourceExhaustedError("the server ran out of memory");
    }
    return ToGrpc(status);
  }

  // The same for a `body` that returns the response, or an error.
  template <class Response, class Body>
  grpc::Status Handle(const Context& context, const google::protobuf::Message& request,
                      Response* response, Body body) const {
    return Handle(context, request, [&]() -> absl::Status {
      NADIR_ASSIGN_OR_RETURN(*response, absl::StatusOr<Response>(body()));
      return absl::OkStatus();
    });
  }

  absl::Status KeepGoing(const Context& context) const {
    if (closing_) return absl::UnavailableError("the server is stopping");
    return context.IsCancelled() ? ClientGone() : absl::OkStatus();
  }

  absl::Status Store(const v1::InlineDataset& message, StagedDataset& staged) const {
    NADIR_ASSIGN_OR_RETURN(const Dataset dataset, FromProto(message));
    DatasetWriter writer(shelf_.Path(staged.item().name()));
    absl::Status status;
    SendChunks(dataset, [&](v1::DatasetChunk& chunk) { return (status = writer.Add(chunk)).ok(); });
    return status.ok() ? staged.Set(writer.Finish()) : status;
  }

  // Stores the chunks of `first` and of the rest of the stream.
  template <class Request, class Stream>
  absl::Status Receive(const Context& context, const Request& first, Stream& stream,
                       StagedDataset& staged) const {
    stream.SendInitialMetadata();
    DatasetWriter writer(shelf_.Path(staged.item().name()));
    NADIR_RETURN_IF_ERROR(writer.Add(first.chunk()));
    for (Request request; stream.Read(&request);) {
      NADIR_RETURN_IF_ERROR(CheckMessage(request));
      NADIR_RETURN_IF_ERROR(writer.Add(request.chunk()));
      request.clear_chunk();
      if (request.ByteSizeLong() > 0) {
        return Invalid("chunk: is the only field that may be set after the first message");
      }
    }
    NADIR_RETURN_IF_ERROR(KeepGoing(context));
    return staged.Set(writer.Finish());
  }

  nadir::Service& service_;
  FolderShelf& shelf_;
  const Tokens& tokens_;
  const v1::ServerInfo info_;
  const std::atomic<bool>& closing_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeGrpcService(Service& service, FolderShelf& shelf,
                                               const Tokens& tokens, v1::ServerInfo info,
                                               const std::atomic<bool>& closing) {
  return std::make_unique<GrpcService>(service, shelf, tokens, std::move(info), closing);
}

}  // namespace nadir
