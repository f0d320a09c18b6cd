// An upload to Nadir, and to a bare gRPC server that only writes it to a file and syncs.
#include <fcntl.h>
#include <grpcpp/grpcpp.h>
#include <unistd.h>

#include <numeric>

#include "bench/load/load.h"
#include "core/types/status.h"
#include "nadir/v1/service.grpc.pb.h"
#include "proto/dataset.h"
#include "proto/wire.h"

namespace nadir::load {
namespace {

class BareService final : public v1::Nadir::Service {
 public:
  explicit BareService(const char* path) : path_(path) {}

  grpc::Status UploadDataset(grpc::ServerContext* /*context*/,
                             grpc::ServerReader<v1::UploadDatasetRequest>* stream,
                             v1::Dataset* /*dataset*/) override {
    const int file = open(path_, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    bool written = file >= 0;
    for (v1::UploadDatasetRequest request; written && stream->Read(&request);) {
      const std::string& data = request.chunk().data();
      written = write(file, data.data(), data.size()) == std::ssize(data);
    }
    written = written && fsync(file) == 0;
    close(file);
    return written ? grpc::Status::OK : grpc::Status(grpc::INTERNAL, "cannot write the file");
  }

 private:
  const char* path_;
};

absl::Status SendBare(v1::Nadir::Stub& stub, std::string_view bytes) {
  grpc::ClientContext context;
  v1::Dataset response;
  const auto stream = stub.UploadDataset(&context, &response);
  v1::UploadDatasetRequest request;
  for (size_t start = 0; start < bytes.size(); start += kChunkBytes) {
    request.mutable_chunk()->mutable_data()->assign(bytes.substr(start, kChunkBytes));
    stream->Write(request);
  }
  stream->WritesDone();
  const grpc::Status status = stream->Finish();
  return status.ok() ? absl::OkStatus() : absl::InternalError(status.error_message());
}

}  // namespace

Figures Upload(const Arguments& arguments) {
  const char* path = arguments[1].c_str();
  const int64_t mebibytes = std::stoll(arguments[2]);
  std::vector<double> values(mebibytes * (1 << 20) / sizeof(double));
  std::iota(values.begin(), values.end(), 0.5);
  const Dataset dataset{std::ssize(values), DenseMatrix{.columns = 1, .values = values}};
  const Client client = Must(Client::Connect(arguments[0]));

  BareService service(path);
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&service)
                          .BuildAndStart();
  grpc::ChannelArguments direct;
  direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto stub = v1::Nadir::NewStub(grpc::CreateCustomChannel(
      fmt::format("127.0.0.1:{}", port), grpc::InsecureChannelCredentials(), direct));

  Figures rates = {{"nadir", 0}, {"bare", 0}};
  const auto note = [&](const char* name, double seconds) {
    rates[name] = std::max(rates[name], static_cast<double>(mebibytes) / seconds);
  };
  for (int round = 0; round < 3; ++round) {
    std::string id;
    note("nadir", SecondsOf([&] { id = Must(client.Upload(dataset)).id; }));
    Must(client.DeleteDataset(id));
    note("bare", SecondsOf([&] { Must(SendBare(*stub, ArraysOf(dataset).front())); }));
    unlink(path);
  }
  return rates;
}

}  // namespace nadir::load
