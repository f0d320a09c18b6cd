#include "server/rpc/grpc_service.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server_builder.h>

#include <new>

#include "nadir/v1/service.grpc.pb.h"
#include "proto/dataset.h"
#include "proto/translate.h"
#include "server/jobs/requests.h"
#include "server/rpc/caller.h"
#include "server/rpc/chunk_stream.h"
#include "server/rpc/model_stream.h"
#include "server/rpc/questions.h"
#include "server/rpc/replies.h"
#include "server/rpc/watchers.h"

namespace nadir {
namespace {

using Context = grpc::ServerContext;
using Owner = const std::string&;
template <class Request, class Response>
using Unary = grpc::ServerUnaryStreamer<Request, Response>;
template <class Request, class Response>
using Download = grpc::ServerSplitStreamer<Request, Response>;

// "Streamed" methods read their own requests. Generic ones go to the watch service.
using Methods = v1::Nadir::WithGenericMethod_WatchJob<
    v1::Nadir::WithGenericMethod_WaitJob<v1::Nadir::StreamedService>>;

template <class Stream>
auto WritingTo(Stream* stream) {
  return
      [=](const auto& message) { return stream->Write(message) ? absl::OkStatus() : ClientGone(); };
}

absl::StatusOr<v1::DeleteResponse> Deleted(const absl::Status& status) {
  NADIR_RETURN_IF_ERROR(status);
  return v1::DeleteResponse();
}

class NadirService final : public GrpcService, private Methods {
 public:
  NadirService(nadir::Service& service, FolderShelf& shelf, const Tokens& tokens,
               v1::ServerInfo info, const std::atomic<bool>& closing)
      : service_(service),
        shelf_(shelf),
        tokens_(tokens),
        info_(std::move(info)),
        closing_(closing),
        uploads_(service, shelf),
        questions_(service, shelf, info_.workers(), info_.cores()),
        watchers_(MakeWatchService(service, tokens, closing)) {}

  void RegisterWith(grpc::ServerBuilder& builder) override {
    builder.RegisterService(this).RegisterCallbackGenericService(watchers_.get());
  }

 private:
  grpc::Status StreamedSubmitJob(Context* context,
                                 Unary<v1::SubmitJobRequest, v1::Job>* stream) override {
    return Answer(context, stream, [&](Owner owner, auto& request) -> absl::StatusOr<v1::Job> {
      NADIR_RETURN_IF_ERROR(service_.CheckSubmission(request));
      const auto keep_going = [&] { return KeepGoing(*context, owner); };
      if (!request.has_data()) return service_.Submit(owner, request, nullptr, keep_going);
      NADIR_ASSIGN_OR_RETURN(const auto upload,
                             uploads_.Receive(owner, request.data(), UseFor(request)));
      return service_.Submit(owner, request, &upload->data(), keep_going);
    });
  }

  grpc::Status UploadAndSubmitJob(Context* context,
                                  grpc::ServerReader<v1::UploadAndSubmitJobRequest>* stream,
                                  v1::Job* job) override {
    v1::UploadAndSubmitJobRequest first;
    return Handle(context, stream, first, [&](Owner owner) -> absl::Status {
      if (first.submit().source_case() != v1::SubmitJobRequest::SOURCE_NOT_SET) {
        return Invalid("submit: leave out `dataset` and `data`, since the chunks are the data");
      }
      NADIR_RETURN_IF_ERROR(service_.CheckSubmission(first.submit()));
      ChunkStream chunks(*context, *stream, first);
      NADIR_ASSIGN_OR_RETURN(const auto upload, uploads_.Receive(owner, first.upload(), chunks,
                                                                 UseFor(first.submit())));
      const auto keep_going = [&] { return KeepGoing(*context, owner); };
      NADIR_ASSIGN_OR_RETURN(*job,
                             service_.Submit(owner, first.submit(), &upload->data(), keep_going));
      return absl::OkStatus();
    });
  }

  grpc::Status StreamedGetJob(Context* context, Unary<v1::JobRequest, v1::Job>* stream) override {
    return Answer(context, stream, [&](Owner owner, auto& request) {
      return service_.GetJob(owner, request.job());
    });
  }

  grpc::Status StreamedListJobs(Context* context,
                                Unary<v1::ListRequest, v1::ListJobsResponse>* stream) override {
    return Answer(context, stream,
                  [&](Owner owner, auto& request) { return service_.ListJobs(owner, request); });
  }

  grpc::Status StreamedCancelJob(Context* context,
                                 Unary<v1::JobRequest, v1::Job>* stream) override {
    return Answer(context, stream, [&](Owner owner, auto& request) {
      return service_.Cancel(owner, request.job());
    });
  }

  grpc::Status StreamedDeleteJob(Context* context,
                                 Unary<v1::JobRequest, v1::DeleteResponse>* stream) override {
    return Answer(context, stream, [&](Owner owner, auto& request) {
      return Deleted(service_.DeleteJob(owner, request.job()));
    });
  }

  grpc::Status StreamedDownloadModel(
      Context* context, Download<v1::DownloadModelRequest, v1::ModelChunk>* stream) override {
    v1::DownloadModelRequest request;
    return Handle(context, stream, request, [&](Owner owner) -> absl::Status {
      NADIR_ASSIGN_OR_RETURN(const Item item, service_.FindModel(owner, request.job()));
      NADIR_ASSIGN_OR_RETURN(const MappedFile file, shelf_.Open(item));
      return SendModelFile(file.bytes, request.offset(), WritingTo(stream));
    });
  }

  grpc::Status StreamedGetCoefficients(
      Context* context, Download<v1::GetCoefficientsRequest, v1::Coefficients>* stream) override {
    v1::GetCoefficientsRequest request;
    return Handle(context, stream, request, [&](Owner owner) -> absl::Status {
      NADIR_ASSIGN_OR_RETURN(const auto model, service_.LoadModel(owner, request.job()));
      return SendCoefficients(*model, request, WritingTo(stream));
    });
  }

  grpc::Status Predict(
      Context* context,
      grpc::ServerReaderWriter<v1::PredictResponse, v1::PredictRequest>* stream) override {
    v1::PredictRequest first;
    return Handle(context, stream, first, [&](Owner owner) -> absl::Status {
      NADIR_ASSIGN_OR_RETURN(const CalledModel model, FindModel(owner, *context, *stream, first));
      std::unique_ptr<Upload> upload;
      if (first.has_data()) {
        NADIR_ASSIGN_OR_RETURN(upload, uploads_.Receive(owner, first.data(), UploadUse::kOneCall));
      } else if (!first.has_dataset() && !first.no_data()) {
        ChunkStream chunks(*context, *stream, first);
        NADIR_ASSIGN_OR_RETURN(upload, uploads_.Receive(owner, "", chunks, UploadUse::kOneCall));
      }
      if (v1::PredictRequest more; stream->Read(&more)) {
        return Invalid("chunk: cannot follow `dataset`, `data` or `no_data`");
      }
      const auto keep_going = [&] { return KeepGoing(*context, owner); };
      NADIR_RETURN_IF_ERROR(keep_going());
      const StagedDataset* own_data = upload ? &upload->data() : nullptr;
      if (model.upload) {
        return questions_.Predict(owner, model, first, own_data, keep_going, WritingTo(stream));
      }
      NADIR_ASSIGN_OR_RETURN(const Predictions predictions,
                             service_.Predict(owner, first, own_data, keep_going));
      upload.reset();
      return SendPredictions(predictions, first.raw(), WritingTo(stream));
    });
  }

  grpc::Status ExportModel(
      Context* context,
      grpc::ServerReaderWriter<v1::ExportModelResponse, v1::ExportModelRequest>* stream) override {
    v1::ExportModelRequest first;
    return Handle(context, stream, first, [&](Owner owner) -> absl::Status {
      NADIR_ASSIGN_OR_RETURN(const CalledModel model, FindModel(owner, *context, *stream, first));
      if (v1::ExportModelRequest more; stream->Read(&more)) {
        return Invalid("model: no message may follow the one that completes it");
      }
      const auto keep_going = [&] { return KeepGoing(*context, owner); };
      return questions_.Export(model, first, keep_going, WritingTo(stream));
    });
  }

  grpc::Status UploadDataset(Context* context, grpc::ServerReader<v1::UploadDatasetRequest>* stream,
                             v1::Dataset* dataset) override {
    v1::UploadDatasetRequest first;
    return Handle(context, stream, first, [&](Owner owner) -> absl::Status {
      NADIR_RETURN_IF_ERROR(CheckLabel("name", first.name()));
      ChunkStream chunks(*context, *stream, first);
      NADIR_ASSIGN_OR_RETURN(const auto upload, uploads_.Receive(owner, first.upload(), chunks,
                                                                 UploadUse::kComparedLater));
      const auto keep_going = [&] { return KeepGoing(*context, owner); };
      NADIR_ASSIGN_OR_RETURN(*dataset,
                             service_.AddDataset(owner, upload->data(), first.name(), keep_going));
      return absl::OkStatus();
    });
  }

  grpc::Status StreamedListDatasets(
      Context* context, Unary<v1::ListRequest, v1::ListDatasetsResponse>* stream) override {
    return Answer(context, stream, [&](Owner owner, auto& request) {
      return service_.ListDatasets(owner, request);
    });
  }

  grpc::Status StreamedDeleteDataset(
      Context* context, Unary<v1::DatasetRequest, v1::DeleteResponse>* stream) override {
    return Answer(context, stream, [&](Owner owner, auto& request) {
      return Deleted(service_.DeleteDataset(owner, request.dataset()));
    });
  }

  grpc::Status StreamedDeleteUpload(Context* context,
                                    Unary<v1::UploadRequest, v1::DeleteResponse>* stream) override {
    return Answer(context, stream, [&](Owner owner, auto& request) {
      const absl::Status sound = CheckLabel("upload", request.upload());
      if (sound.ok()) uploads_.Delete(owner, request.upload());
      return Deleted(sound);
    });
  }

  grpc::Status StreamedListProblems(
      Context* context, Unary<v1::ListProblemsRequest, v1::ListProblemsResponse>* stream) override {
    return Answer(context, stream, [](Owner, auto&) { return DescribeProblems(); });
  }

  grpc::Status StreamedGetServerInfo(
      Context* context, Unary<v1::GetServerInfoRequest, v1::ServerInfo>* stream) override {
    return Answer(context, stream, [&](Owner owner, auto&) {
      v1::ServerInfo info = info_;
      info.set_owner(std::string(OwnerName(owner)));
      return info;
    });
  }

  // Never called: the watch service has these two.
  grpc::Status StreamedWaitJob(Context*, Unary<v1::JobRequest, v1::Job>*) override {
    return {grpc::UNIMPLEMENTED, ""};
  }
  grpc::Status StreamedWatchJob(Context*, Download<v1::WatchJobRequest, v1::JobEvent>*) override {
    return {grpc::UNIMPLEMENTED, ""};
  }

  // The job's model, or else the one that starts in `first`, from which it is taken.
  template <class Stream, class Request>
  absl::StatusOr<CalledModel> FindModel(Owner owner, Context& context, Stream& stream,
                                        Request& first) {
    CalledModel model;
    if (!first.has_model()) {
      NADIR_ASSIGN_OR_RETURN(model.item, service_.FindModel(owner, first.job()));
      return model;
    }
    if (!first.job().empty()) return Invalid("job: leave it out, since the call brings a model");
    model.sent_bytes = first.model().total_bytes();
    if (const int64_t most = service_.limits().upload_bytes; model.sent_bytes > most) {
      return OverLimit(fmt::format("the model takes {}", SizeText(model.sent_bytes)),
                       SizeText(most), "--max-upload", "use the command on its file");
    }
    ModelStream pieces(context, stream, first);
    NADIR_ASSIGN_OR_RETURN(model.upload, uploads_.Receive(owner, "", pieces, UploadUse::kOneCall));
    model.item = model.upload->data().item();
    return model;
  }

  // Every call goes through here. It reads the first message into `request`, and runs `body`.
  template <class Stream, class Request>
  grpc::Status Handle(const Context* context, Stream* stream, Request& request,
                      absl::FunctionRef<absl::Status(Owner)> body) {
    return ToGrpc(Admit(*context, [&](Owner owner) -> absl::Status {
      if (!stream->Read(&request)) return Unreadable();
      NADIR_RETURN_IF_ERROR(CheckNotRevoked(tokens_, TokenOf(*context), owner));
      NADIR_RETURN_IF_ERROR(CheckMessage(request));
      return body(owner);
    }));
  }

  // The same for a `body` that returns the one response, or an error.
  template <class Request, class Response, class Body>
  grpc::Status Answer(const Context* context, Unary<Request, Response>* stream, Body body) {
    Request request;
    return Handle(context, stream, request, [&](Owner owner) -> absl::Status {
      NADIR_ASSIGN_OR_RETURN(const Response response,
                             absl::StatusOr<Response>(body(owner, request)));
      stream->WriteLast(response, {});
      return absl::OkStatus();
    });
  }

  absl::Status Admit(const Context& context, absl::FunctionRef<absl::Status(Owner)> body) {
    NADIR_ASSIGN_OR_RETURN(const std::string owner, Authenticate(context, tokens_));
    const int64_t most = service_.limits().calls;
    const Tally::Hold hold = calls_.Take(owner, 1, most);
    if (hold == nullptr) {
      return OverQuota("you have too many calls open", std::to_string(most), "--max-calls",
                       "wait for some to end");
    }
    try {
      return body(owner);
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("the server ran out of memory");
    }
  }

  absl::Status KeepGoing(const Context& context, Owner owner) const {
    if (closing_) return ServerStopping();
    NADIR_RETURN_IF_ERROR(CheckNotRevoked(tokens_, TokenOf(context), owner));
    return context.IsCancelled() ? ClientGone() : absl::OkStatus();
  }

  nadir::Service& service_;
  FolderShelf& shelf_;
  const Tokens& tokens_;
  const v1::ServerInfo info_;
  const std::atomic<bool>& closing_;
  Tally calls_;
  Uploads uploads_;
  Questions questions_;
  const std::unique_ptr<grpc::CallbackGenericService> watchers_;
};

}  // namespace

std::unique_ptr<GrpcService> MakeGrpcService(Service& service, FolderShelf& shelf,
                                             const Tokens& tokens, v1::ServerInfo info,
                                             const std::atomic<bool>& closing) {
  return std::make_unique<NadirService>(service, shelf, tokens, std::move(info), closing);
}

}  // namespace nadir
