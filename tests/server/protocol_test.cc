// What a client in another language sees: the bare gRPC interface, with default settings.
#include <google/protobuf/empty.pb.h>
#include <grpcpp/impl/client_unary_call.h>

#include "grpc/health/v1/health.pb.h"
#include "server/rpc/serve.h"
#include "tests/server/harness/bare_calls.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;
using grpc::ClientContext;

class Protocol : public ServerFixture {
 protected:
  void SetUp() override {
    Start();
    channel_ = BareChannel(address());
    stub_ = v1::Nadir::NewStub(channel_);
  }

  absl::StatusOr<v1::Job> SubmitJob(const v1::SubmitJobRequest& request) {
    ClientContext context;
    v1::Job job;
    const absl::Status status = ToStatus(stub_->SubmitJob(&context, request, &job));
    if (!status.ok()) return status;
    return job;
  }

  absl::StatusOr<v1::Dataset> Upload(const std::vector<std::string>& chunks) {
    ClientContext context;
    v1::Dataset dataset;
    const auto stream = stub_->UploadDataset(&context, &dataset);
    for (const std::string& chunk : chunks) {
      stream->Write(FromText<v1::UploadDatasetRequest>("chunk {" + chunk + "}"));
    }
    stream->WritesDone();
    const absl::Status status = ToStatus(stream->Finish());
    if (!status.ok()) return status;
    return dataset;
  }

  // One message each way, to a service for which there is no stub.
  template <class Response>
  Response Call(const char* method, const google::protobuf::Message& request) {
    using grpc::internal::RpcMethod;
    ClientContext context;
    Response response;
    const grpc::Status status =
        grpc::internal::BlockingUnaryCall<google::protobuf::Message, Response>(
            channel_.get(), RpcMethod(method, RpcMethod::NORMAL_RPC), &context, request, &response);
    EXPECT_TRUE(status.ok()) << status.error_message();
    return response;
  }

  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<v1::Nadir::Stub> stub_;
};

v1::SubmitJobRequest InlineRequest(const std::string& data = "dense {columns: 1 values: [1, 2]}") {
  return FromText<v1::SubmitJobRequest>("spec {problem: 'lasso'} data {" + data + "}");
}

TEST(Defaults, TheServerListensOnLoopback) { EXPECT_TRUE(ServerOptions().listen.IsLoopback()); }

TEST_F(Protocol, InlineDataIsSolvedAndPredicted) {
  v1::JobRequest request;
  request.set_job(Must(SubmitJob(InlineRequest())).id());
  ClientContext wait;
  v1::Job job;
  ASSERT_TRUE(stub_->WaitJob(&wait, request, &job).ok());
  EXPECT_EQ(job.summary().status(), v1::SOLVE_STATUS_OPTIMAL);

  ClientContext predict;
  const auto stream = stub_->Predict(&predict);
  stream->WriteLast(FromText<v1::PredictRequest>("job: '" + job.id() +
                                                 "' data {dense {columns: 2 values: [10, 100]}}"),
                    {});
  v1::PredictResponse response;
  ASSERT_TRUE(stream->Read(&response));
  EXPECT_EQ(response.columns(0).numbers(0), 210.5);
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(Protocol, ARequestIdMakesARepeatHarmless) {
  v1::SubmitJobRequest request = InlineRequest();
  EXPECT_NE(Must(SubmitJob(request)).id(), Must(SubmitJob(request)).id());
  request.set_request_id("r");
  EXPECT_EQ(Must(SubmitJob(request)).id(), Must(SubmitJob(request)).id());
  v1::SubmitJobRequest other = request;
  other.set_priority(1);
  EXPECT_TRUE(absl::IsAlreadyExists(SubmitJob(other).status()));
  other = request;
  other.mutable_data()->add_arrays()->MergeFrom(
      FromText<v1::InlineArray>("name: 'more' shape: 1 values: 2"));
  EXPECT_TRUE(absl::IsAlreadyExists(SubmitJob(other).status()));
}

TEST_F(Protocol, BadSubmissionsNameTheirField) {
  const auto refused = [&](const v1::SubmitJobRequest& request, const std::string& words) {
    return IsError(SubmitJob(request).status(), kInvalidArgument, words);
  };
  v1::SubmitJobRequest request = InlineRequest();
  v1::LinearOptions* linear = request.mutable_spec()->mutable_linear();
  v1::LinearOptions::GetReflection()->MutableUnknownFields(linear)->AddVarint(999, 1);
  EXPECT_TRUE(refused(request, "spec.linear: field number 999"));
  request = InlineRequest();
  request.set_warm_start("junk");
  EXPECT_TRUE(refused(request, "warm_start: "));
  EXPECT_TRUE(refused(FromText<v1::SubmitJobRequest>("spec {problem: 'lasso'}"), "dataset: "));
  EXPECT_TRUE(refused(InlineRequest("dense {columns: 2 values: [1]}"), "data.dense.columns: "));
  EXPECT_TRUE(refused(InlineRequest("sparse {columns: 2 row_starts: [0, 1] indices: 2 values: 1}"),
                      "data.sparse.indices: "));
}

TEST_F(Protocol, AnUploadMayBeCutAnywhere) {
  const std::string schema = "schema {rows: 2 columns {name: 'a' numbers: PRECISION_FLOAT32}}";
  const std::string more = "schema {columns {name: 'b'}}";
  const v1::Dataset whole = Must(Upload({schema, more + "data: 'aaaabbbbccccccccdddddddd'"}));
  const v1::Dataset cut =
      Must(Upload({schema, more, "data: 'aaa'", "", "data: 'abbbbcc'", "data: 'ccccccdddddddd'"}));
  EXPECT_EQ(cut.id(), whole.id());
  const std::string typed = "schema {columns {name: 'b' numbers: PRECISION_FLOAT64}}";
  EXPECT_EQ(Must(Upload({schema, typed + "data: 'aaaabbbbccccccccdddddddd'"})).id(), whole.id());
  EXPECT_EQ(StoredFiles(), 1);
}

TEST_F(Protocol, ABadUploadIsRefusedAndLeavesNothing) {
  const auto refused = [&](const std::vector<std::string>& chunks, const std::string& words) {
    return IsError(Upload(chunks).status(), kInvalidArgument, words);
  };
  const std::string schema = "schema {rows: 1 dense {columns: 1}}";
  EXPECT_TRUE(refused({}, "the request is missing"));
  EXPECT_TRUE(refused({""}, "schema.rows: "));
  EXPECT_TRUE(refused({schema, "schema {markers: 'm'}"}, "schema.markers: "));
  EXPECT_TRUE(refused({schema, "data: '1234567'"}, "1 bytes short"));
  EXPECT_TRUE(refused({schema, "data: '123456789'"}, "more than the schema"));
  EXPECT_TRUE(refused({schema, "data: '1234'", schema}, "chunk.schema: "));
  EXPECT_TRUE(refused({"schema {rows: 2000000000 dense {columns: 2000000000}}"}, "over the limit"));
  EXPECT_TRUE(
      refused({"schema {rows: 1 columns {name: 'a' text_levels: 1} levels: 'x'}", "data: '1234'"},
              "a code outside"));
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(Protocol, CoefficientsAndModelsComeInPieces) {
  const std::string job = "job: '" + Must(client().Solve(FakeSpec("wide"), Ramp())).job + "'";
  ClientContext list;
  const auto stream = stub_->GetCoefficients(&list, FromText<v1::GetCoefficientsRequest>(job));
  int64_t count = 0;
  std::string last;
  for (v1::Coefficients piece; stream->Read(&piece); count += piece.entries_size()) {
    last = piece.entries().rbegin()->feature();
  }
  EXPECT_TRUE(stream->Finish().ok());
  EXPECT_EQ(count, kWideFeatures);
  EXPECT_EQ(last, "V600000");

  ClientContext resume;
  const auto rest =
      stub_->DownloadModel(&resume, FromText<v1::DownloadModelRequest>(job + "offset: 5"));
  v1::ModelChunk chunk;
  ASSERT_TRUE(rest->Read(&chunk));
  EXPECT_EQ(chunk.data().substr(0, 3), "MOD");
  EXPECT_GT(chunk.total_bytes(), kWideFeatures * 3 * 8);
}

TEST_F(Protocol, HealthAndReflectionAnswer) {
  using grpc::health::v1::HealthCheckResponse;
  for (const char* service : {"", "nadir.v1.Nadir"}) {
    grpc::health::v1::HealthCheckRequest request;
    request.set_service(service);
    EXPECT_EQ(Call<HealthCheckResponse>("/grpc.health.v1.Health/Check", request).status(),
              HealthCheckResponse::SERVING);
  }
  using google::protobuf::Empty;
  constexpr int kFileContainingSymbol = 4;
  for (const auto& [symbol, method] :
       {std::pair("nadir.v1.Nadir", "SubmitJob"), std::pair("grpc.health.v1.Health", "Watch")}) {
    Empty request;
    Empty::GetReflection()->MutableUnknownFields(&request)->AddLengthDelimited(
        kFileContainingSymbol, symbol);
    const auto file =
        Call<Empty>("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", request);
    EXPECT_NE(file.SerializeAsString().find(method), std::string::npos);
  }
}

}  // namespace
}  // namespace nadir
