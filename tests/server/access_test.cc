// Who gets in, what they see, and how much they may ask for.
#include <grpcpp/generic/generic_stub.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <fstream>

#include "client/library/channel.h"
#include "client/library/route.h"
#include "core/types/status.h"
#include "grpc/health/v1/health.pb.h"
#include "proto/dataset.h"
#include "server/access/access_options.h"
#include "server/jobs/fingerprint.h"
#include "server/jobs/requests.h"
#include "tests/server/harness/bare_calls.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;

constexpr const char* kAnn = "ann-0123456789abcdef";
constexpr const char* kBob = "bob-0123456789abcdef";

TEST(TokensFile, IsReadAsPeopleSaveIt) {
  const OwnersByDigest clean = Must(ParseTokens(fmt::format("ann {}\ndefault {}", kAnn, kBob)));
  EXPECT_EQ(clean.size(), 2);
  EXPECT_EQ(Must(ParseTokens(fmt::format(
                "# team\r\n\r\n ann\t{0} # laptop\r\ndefault  {1} \r\nann {0}", kAnn, kBob))),
            clean);
  EXPECT_EQ(Must(ParseTokens(fmt::format("ann {}\rdefault {}\r", kAnn, kBob))), clean);
}

TEST(TokensFile, AFaultNamesItsLineAndQuotesNothing) {
  for (const char* line :
       {"{}", "ann,{}", "ann: {}", "ann \"{}\"", "{} ann", "a b {}", "bob {}", "ann {}#rest"}) {
    const absl::Status status =
        ParseTokens(fmt::format("ann {}\n", kAnn) + fmt::format(fmt::runtime(line), kAnn)).status();
    EXPECT_TRUE(IsError(status, kInvalidArgument, "line 2: ")) << line;
    EXPECT_EQ(status.message().find("0123"), absl::string_view::npos);
  }
  EXPECT_TRUE(IsError(ParseTokens("# nobody").status(), kInvalidArgument, "has no token"));
}

// Neither guard opens a socket.
TEST(BeyondLoopback, AServerNeedsTokensOrInsistence) {
  const Tokens none;
  setenv("NADIR_TOKEN", kAnn, 1);
  const std::unique_ptr<Tokens> one = Must(Tokens::Load(""));
  EXPECT_EQ(std::getenv("NADIR_TOKEN"), nullptr);
  EXPECT_EQ(Must(one->OwnerOf(kAnn)), "");
  for (const char* host : {"0.0.0.0", "[::]", "10.0.0.1", "127.0.0.1.example"}) {
    EXPECT_TRUE(IsError(CheckExposure("--listen", {host}, {}, none), kInvalidArgument, "--tokens"));
    EXPECT_TRUE(CheckExposure("--listen", {host}, {.allow_anonymous = true}, none).ok());
    EXPECT_TRUE(CheckExposure("--listen", {host}, {}, *one).ok());
  }
  for (const char* host : {"127.0.0.1", "localhost", "[::1]"}) {
    EXPECT_TRUE(CheckExposure("--listen", {host}, {}, none).ok());
  }
}

TEST(BeyondLoopback, ATokenNeedsTlsOrInsistence) {
  const std::string far = "nadir.example:1";
  EXPECT_TRUE(IsError(PlanRoute(far, {.token = kAnn}).status(), kInvalidArgument, "clear text"));
  EXPECT_TRUE(Must(PlanRoute("tls://" + far, {.token = kAnn})).tls);
  EXPECT_FALSE(Must(PlanRoute(far, {.token = kAnn, .allow_plaintext = true})).tls);
  EXPECT_TRUE(PlanRoute(far, {}).ok());
  EXPECT_TRUE(PlanRoute("127.0.0.1:1", {.token = kAnn}).ok());
  EXPECT_FALSE(PlanRoute("127.0.0.1:1", {.token = std::string(kAnn) + "\r\nx: y"}).ok());
}

TEST(SizeFlags, TakePowersOf1024) {
  int64_t bytes = 0;
  const Flag flag = SizeFlag("size", "", bytes);
  for (const auto& [text, value] : std::map<std::string, int64_t>{
           {"100", 100}, {"2k", 2048}, {"1.5 GiB", 3 << 29}, {"1TB", int64_t{1} << 40}}) {
    EXPECT_TRUE(flag.set(text).ok());
    EXPECT_EQ(bytes, value);
  }
  for (const char* text : {"", "G", "0", "-1M", "nan", "1e30", "1,5G", "2X"}) {
    EXPECT_FALSE(flag.set(text).ok()) << text;
  }
}

TEST(DefaultLimits, TakeAGenomeWideStudy) {
  const auto schema = FromText<v1::DatasetSchema>("rows: 5000 genotypes {columns: 600000}");
  const int64_t bytes = Must(ArraySizes(schema)).at(0);
  EXPECT_LT(bytes, Limits().upload_bytes);
  const std::vector<std::string> names(600'000, "rs123456789");
  const uint8_t never_read = 0;
  const Dataset genome{5000, GenotypeMatrix{600'000, {&never_read, size_t(bytes)}, names, names}};
  // Its lasso path was measured at 1,033 MB.
  const int64_t estimate = Must(SizeJob({"lasso"}, genome, {}, 8, int64_t{2} << 30));
  EXPECT_GT(estimate, 1'033'000'000);
  EXPECT_TRUE(SizeJob({"lasso", {}, {}, {}, {.cv = 10}}, genome, {}, 8, int64_t{8} << 30).ok());
}

TEST(DefaultLimits, ShrinkAKernelCacheToTheServersMemory) {
  const std::vector<float> values(200'000);
  const Dataset dataset{100'000, DenseMatrix{2, false, values}};
  constexpr int64_t kMemory = 500 << 20;
  Spec spec{.problem = "svm"};
  EXPECT_FALSE(CacheThatFits(spec, dataset, 2, 1));
  spec.svm.kernel = "rbf";
  EXPECT_FALSE(CacheThatFits(spec, dataset, 2, int64_t{8} << 30));
  spec.svm.cache_size = CacheThatFits(spec, dataset, 2, kMemory);
  EXPECT_NEAR(Must(SizeJob(spec, dataset, {}, 2, kMemory)), kMemory, 2 << 20);
  spec.svm.cache_size = 600;
  EXPECT_FALSE(CacheThatFits(spec, dataset, 2, kMemory));
  EXPECT_TRUE(
      IsError(SizeJob(spec, dataset, {}, 2, kMemory).status(), kInvalidArgument, "--cache-size"));
}

// One UploadDataset call.
struct BareUpload {
  BareUpload(v1::Nadir::Stub& stub, const std::string& token, const std::string& first) {
    context.AddMetadata("authorization", "Bearer " + token);
    stream = stub.UploadDataset(&context, &dataset);
    stream->Write(FromText<v1::UploadDatasetRequest>(first));
  }
  int64_t ReceivedBytes() {
    stream->WaitForInitialMetadata();
    const auto text = context.GetServerInitialMetadata().find(kReceivedBytesHeader)->second;
    return std::stoll(std::string(text.data(), text.size()));
  }
  void Send(int64_t bytes) const {
    v1::UploadDatasetRequest request;
    request.mutable_chunk()->mutable_data()->resize(bytes);
    stream->Write(request);
  }
  absl::Status Finish() const {
    stream->WritesDone();
    return ToStatus(stream->Finish());
  }

  grpc::ClientContext context;
  v1::Dataset dataset;
  std::unique_ptr<grpc::ClientWriter<v1::UploadDatasetRequest>> stream;
};

constexpr int64_t kHalf = 400'000;
constexpr const char* kTwoHalves = "upload: 'u' chunk {schema {rows: 100000 dense {columns: 1}}}";

// client() is Ann's.
class Access : public ServerFixture {
 protected:
  void StartWith(const std::vector<std::string>& flags = {}) {
    WriteTokens(fmt::format("ann {}\nbob {}\n", kAnn, kBob));
    flags_ = flags;
    flags_.insert(flags_.end(), {"--tokens", TokensFile()});
    client_options_.token = kAnn;
    Start();
    stub_ = v1::Nadir::NewStub(BareChannel(address()));
  }
  std::string TokensFile() const { return store().parent_path() / "tokens"; }
  void WriteTokens(const std::string& text) const { std::ofstream(TokensFile()) << text; }
  Client As(const std::string& token) const {
    return Must(Client::Connect(address(), {.token = token}));
  }
  bool AwaitFiles(int count) const {
    return Eventually([&] { return StoredFiles() == count; });
  }

  std::unique_ptr<v1::Nadir::Stub> stub_;
};

TEST_F(Access, EveryCallRefusesAStrangerBeforeItsRequest) {
  StartWith();
  grpc::GenericStub stub(BareChannel(address()));
  const auto* service = v1::Job::descriptor()->file()->service(0);
  for (int k = 0; k < service->method_count(); ++k) {
    for (const std::string header : {"", "Bearer ", "Bearer eve-0123456789abcdef", kAnn}) {
      grpc::ClientContext context;
      if (!header.empty()) context.AddMetadata("authorization", header);
      grpc::CompletionQueue queue;
      const auto call =
          stub.PrepareCall(&context, "/nadir.v1.Nadir/" + service->method(k)->name(), &queue);
      grpc::Status status;
      void* tag = nullptr;
      bool ok = false;
      call->StartCall(&status);
      queue.Next(&tag, &ok);
      call->Finish(&status, &status);
      queue.Next(&tag, &ok);
      EXPECT_EQ(status.error_code(), grpc::UNAUTHENTICATED) << service->method(k)->name();
    }
  }
}

TEST_F(Access, HealthAndReflectionWaitForNoStrangersRequest) {
  using grpc::health::v1::HealthCheckResponse;
  using grpc::internal::RpcMethod;
  StartWith();
  const auto channel = BareChannel(address());
  const auto open = [&](const char* method, grpc::ClientContext& context) {
    using Factory = grpc::internal::ClientReaderWriterFactory<v1::JobRequest, HealthCheckResponse>;
    context.set_deadline(absl::ToChronoTime(absl::Now() + absl::Seconds(60)));
    return absl::WrapUnique(
        Factory::Create(channel.get(), RpcMethod(method, RpcMethod::BIDI_STREAMING), &context));
  };
  grpc::ClientContext probe;
  const auto check = open("/grpc.health.v1.Health/Check", probe);
  HealthCheckResponse health;
  EXPECT_TRUE(check->Read(&health));
  EXPECT_EQ(health.status(), HealthCheckResponse::SERVING);
  EXPECT_TRUE(check->Finish().ok());

  const char* reflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";
  grpc::ClientContext stranger;
  EXPECT_EQ(open(reflection, stranger)->Finish().error_code(), grpc::CANCELLED);
  grpc::ClientContext ann;
  ann.AddMetadata("authorization", std::string("Bearer ") + kAnn);
  const auto allowed = open(reflection, ann);
  allowed->WritesDone();
  EXPECT_TRUE(allowed->Finish().ok());
}

TEST_F(Access, AnothersIdsAreAsUnknownAsAnyOther) {
  StartWith();
  const std::string data = Must(client().Upload(Ramp())).id;
  const std::string job = Must(client().Submit(FakeSpec("quick"), data, {.key = "k"})).id;
  Must(client().Wait(job));
  const Client bob = As(kBob);
  const std::string own = Must(bob.Solve(FakeSpec("quick"), Ramp())).job;
  const auto attempts = [&](const std::string& job_id, const std::string& data_id) {
    std::vector<std::string> answers;
    grpc::ClientContext context;
    context.AddMetadata("authorization", std::string("Bearer ") + kBob);
    const auto request = FromText<v1::GetCoefficientsRequest>("job: '" + job_id + "'");
    for (const absl::Status& status :
         {bob.GetJob(job_id).status(), bob.Wait(job_id).status(), bob.Cancel(job_id).status(),
          bob.GetModel(job_id).status(), bob.Predict(job_id, Ramp()).status(), bob.Delete(job_id),
          ToStatus(stub_->GetCoefficients(&context, request)->Finish()),
          bob.Predict(own, data_id).status(), bob.Submit(FakeSpec("quick"), data_id).status(),
          bob.DeleteDataset(data_id)}) {
      EXPECT_EQ(status.code(), kNotFound);
      answers.push_back(status.ToString());
    }
    return answers;
  };
  const std::vector<std::string> while_they_exist = attempts(job, data);
  EXPECT_EQ(Must(bob.ListJobs()).jobs.size(), 1);
  EXPECT_EQ(Must(bob.ListDatasets()).size(), 1);
  EXPECT_NE(Must(bob.Upload(Ramp())).id, data);
  EXPECT_NE(Must(bob.Submit(FakeSpec("quick"), Ramp(4), {.key = "k"})).id, job);
  ASSERT_TRUE(client().Delete(job).ok() && client().DeleteDataset(data).ok());
  EXPECT_EQ(attempts(job, data), while_they_exist);
}

TEST_F(Access, ATokenIsRotatedWithoutARestartOrALostJob) {
  StartWith();
  const std::string job = Submit(FakeSpec("quick"));
  const std::string fresh = "ann-fedcba9876543210";
  WriteTokens(fmt::format("ann {}\n", fresh));
  EXPECT_TRUE(IsError(client().GetJob(job).status(), kUnauthenticated));
  EXPECT_EQ(Must(As(fresh).Wait(job)).state, JobState::kSucceeded);

  WriteTokens("broken");
  EXPECT_TRUE(IsError(Client::Connect(address(), {.token = fresh}).status(), kUnavailable,
                      "is unavailable: the server cannot read its tokens"));
  WriteTokens(fmt::format("ann {}\n", fresh));
  EXPECT_TRUE(As(fresh).GetJob(job).ok());
}

TEST_F(Access, AWithdrawnTokenEndsItsOpenCallsButNotItsJob) {
  StartWith();
  const std::string job = Submit(Gated());
  BareUpload upload(*stub_, kAnn, kTwoHalves);
  EXPECT_EQ(upload.ReceivedBytes(), 0);
  bool withdrawn = false;
  const auto withdraw = [&](const JobEvent&) {
    if (!std::exchange(withdrawn, true)) WriteTokens(fmt::format("ann {}\n", kBob));
  };
  EXPECT_TRUE(IsError(client().Watch(job, withdraw, 0, {absl::Now() + absl::Seconds(60)}).status(),
                      kUnauthenticated, "withdrawn"));
  upload.Send(2 * kHalf);
  EXPECT_TRUE(IsError(upload.Finish(), kUnauthenticated, "withdrawn"));
  OpenGate();
  EXPECT_EQ(Must(As(kBob).Wait(job)).state, JobState::kSucceeded);
  EXPECT_EQ(Must(As(kBob).ListDatasets()).size(), 1);
}

TEST_F(Access, TheClientGivesUpOnAServerThatIsSlowToRefuse) {
  Start();
  const Channel channel(Must(PlanRoute(address(), {})), {.reconnect_timeout = absl::Seconds(2)});
  ASSERT_TRUE(channel.get()->WaitForConnected(absl::ToChronoTime(absl::Now() + absl::Minutes(1))));
  int attempts = 0;
  const absl::Status status = channel.Call({}, [&](grpc::ClientContext&) {
    if (++attempts > 1) absl::SleepFor(absl::Milliseconds(1050));
    return grpc::Status(attempts < 8 ? grpc::UNAVAILABLE : grpc::OK, "the store is away");
  });
  EXPECT_TRUE(IsError(status, kUnavailable, "unavailable for 2s: the store is away"));
}

TEST_F(Access, WorkFromBeforeTokensIsTheDefaultOwners) {
  Start();
  const std::string job = Submit(FakeSpec("quick"));
  Stop();
  StartWith();
  EXPECT_TRUE(IsError(client().GetJob(job).status(), kNotFound));
  WriteTokens(fmt::format("default {}\n", kAnn));
  EXPECT_TRUE(client().GetJob(job).ok());
}

TEST_F(Access, NoIdOrNameIsAPath) {
  StartWith();
  const std::string name = "../outside";
  const DatasetInfo info = Must(client().Upload(Ramp(10'000), {.name = name}));
  EXPECT_FALSE(std::filesystem::exists(store() / name));
  for (const std::string& id : {TokensFile(), "./" + info.id, "../store/" + info.id}) {
    EXPECT_TRUE(IsError(client().Submit(FakeSpec("quick"), id).status(), kNotFound));
    EXPECT_TRUE(IsError(client().GetModel(id).status(), kNotFound));
    EXPECT_TRUE(IsError(client().DeleteDataset(id), kNotFound));
  }
  EXPECT_TRUE(IsError(client().DeleteDataset(info.id + '\0'), kInvalidArgument, "dataset: "));
  EXPECT_TRUE(IsError(client().GetJob(std::string(2000, 'a')).status(), kInvalidArgument, "job: "));
}

TEST_F(Access, AnUploadOverALimitIsRefusedFromItsHeader) {
  StartWith({"--max-upload", "2M", "--max-stored", "1M"});
  const auto announce = [&](const std::string& token, const std::string& shape) {
    return ToStatus(
        BareUpload(*stub_, token, "chunk {schema {" + shape + "} data: 'x'}").stream->Finish());
  };
  EXPECT_TRUE(
      IsError(announce(kAnn, "rows: 300000 dense {columns: 1}"), kInvalidArgument, "--max-upload"));
  EXPECT_TRUE(IsError(announce(kAnn, "rows: 1 sparse {columns: 2147483648}"), kInvalidArgument,
                      "schema.sparse.columns"));
  EXPECT_EQ(StoredFiles(), 0);

  // What is on its way counts as stored, and only against its own owner.
  BareUpload first(*stub_, kAnn, kTwoHalves);
  first.Send(kHalf);
  ASSERT_TRUE(AwaitFiles(1));
  EXPECT_TRUE(IsError(client().Upload(Ramp(30'000)).status(), kResourceExhausted, "--max-stored"));
  EXPECT_TRUE(As(kBob).Upload(Ramp(30'000)).ok());
  first.Send(kHalf);
  ASSERT_TRUE(first.Finish().ok());
  EXPECT_TRUE(IsError(announce(kAnn, "rows: 60000 dense {columns: 1}"), kResourceExhausted,
                      "--max-stored"));
  ASSERT_TRUE(client().DeleteDataset(first.dataset.id()).ok());
  EXPECT_TRUE(client().Upload(Ramp(30'000)).ok());
}

TEST_F(Access, ACompressedRequestIsNotInflated) {
  StartWith();
  grpc::ClientContext context;
  context.AddMetadata("authorization", std::string("Bearer ") + kAnn);
  context.set_compression_algorithm(GRPC_COMPRESS_GZIP);
  v1::Job job;
  const auto request = FromText<v1::JobRequest>("job: '" + std::string(1000, 'a') + "'");
  EXPECT_TRUE(IsError(ToStatus(stub_->GetJob(&context, request, &job)), kUnimplemented, "gzip"));
}

TEST_F(Access, AJobOverALimitIsRefused) {
  StartWith({"--max-fits", "200", "--memory", "256M", "--max-queued", "1"});
  const auto refused = [&](const Spec& spec, const Dataset& data, const std::string& flag) {
    return IsError(client().Submit(spec, data).status(), kInvalidArgument, flag);
  };
  EXPECT_TRUE(refused({.problem = "lasso", .tuning = {.cv = 3}}, Ramp(), "--max-fits"));
  Dataset folded = Ramp();
  folded.columns.push_back({"fold", folded.Own(std::vector<double>{1, 2, 3})});
  EXPECT_TRUE(refused({.problem = "lasso", .tuning = {.cv_folds = "Fold"}}, folded, "--max-fits"));
  const std::vector<int64_t> starts = {0, 0};
  EXPECT_TRUE(refused({"lasso"}, {1, SparseMatrix{kMaxDimension, starts}}, "--memory"));
  EXPECT_EQ(StoredFiles(), 0);

  AwaitProgress(Submit(Gated()));
  const std::string queued = Submit(FakeSpec("quick"), {.key = "k"});
  EXPECT_TRUE(IsError(client().Submit(FakeSpec("quick"), Ramp()).status(), kResourceExhausted,
                      "--max-queued"));
  EXPECT_EQ(Submit(FakeSpec("quick"), {.key = "k"}), queued);
  EXPECT_TRUE(As(kBob).Submit(FakeSpec("quick"), Ramp()).ok());
}

TEST_F(Access, ALargePredictionWaitsForMemoryAndASmallOneDoesNot) {
  StartWith({"--memory", "80M"});
  const std::string model = Must(client().Solve(FakeSpec("quick"), Ramp())).job;
  const std::string wide = Must(client().Solve(FakeSpec("wide"), Ramp())).job;
  const std::string large = Must(client().Upload(Ramp(600'000))).id;
  AwaitProgress(Submit(Gated()));
  EXPECT_TRUE(client().Predict(model, Ramp()).ok());
  const auto briefly = [] { return CallOptions{absl::Now() + absl::Milliseconds(500)}; };
  EXPECT_TRUE(IsError(client().Predict(model, large, {}, briefly()).status(), kDeadlineExceeded));
  EXPECT_TRUE(IsError(client().Predict(wide, Ramp(), {}, briefly()).status(), kDeadlineExceeded));
  OpenGate();
  EXPECT_TRUE(IsError(client().Predict(wide, Ramp()).status(), kInvalidArgument, "600000 columns"));
  EXPECT_EQ(Must(client().Predict(model, large)).table.rows, 600'000);
  EXPECT_TRUE(
      IsError(client().Predict(model, Ramp(2'500'000)).status(), kInvalidArgument, "--memory"));
}

TEST_F(Access, StalledWatchersHoldUpNobodyAndAreCounted) {
  constexpr int kWatchers = 40;
  StartWith({"--max-watchers", std::to_string(kWatchers)});
  const std::string job = Submit(Gated());
  // A window too small for one event stalls the server's writes at once.
  grpc::ChannelArguments narrow;
  narrow.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 8);
  narrow.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  const auto stub = v1::Nadir::NewStub(BareChannel(address(), narrow));
  std::vector<grpc::ClientContext> contexts(kWatchers);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::JobEvent>>> streams;
  for (grpc::ClientContext& context : contexts) {
    context.AddMetadata("authorization", std::string("Bearer ") + kAnn);
    streams.push_back(
        stub->WatchJob(&context, FromText<v1::WatchJobRequest>("job: '" + job + "'")));
    streams.back()->WaitForInitialMetadata();
  }
  EXPECT_TRUE(IsError(client().Wait(job).status(), kResourceExhausted, "--max-watchers"));
  const Client bob = As(kBob);
  EXPECT_TRUE(IsError(bob.Wait(job).status(), kNotFound));

  contexts.back().TryCancel();
  streams.pop_back();
  OpenGate();
  EXPECT_TRUE(Eventually([&] { return client().Wait(job).ok(); }));
  EXPECT_TRUE(bob.Solve(FakeSpec("quick"), Ramp()).ok());
  for (const auto& stream : streams) {
    v1::JobEvent event;
    for (int64_t last = 0; stream->Read(&event); last = event.sequence()) {
      EXPECT_GT(event.sequence(), last);
    }
    EXPECT_EQ(event.job().state(), v1::JOB_STATE_SUCCEEDED);
    EXPECT_TRUE(stream->Finish().ok());
  }
}

TEST_F(Access, AStalledUploadTakesOnlyItsOwnersPlace) {
  StartWith({"--max-calls", "2"});
  BareUpload first(*stub_, kAnn, kTwoHalves);
  BareUpload second(*stub_, kAnn, "upload: 'v'");
  EXPECT_EQ(first.ReceivedBytes() + second.ReceivedBytes(), 0);
  EXPECT_TRUE(IsError(client().ListJobs().status(), kResourceExhausted, "--max-calls"));
  EXPECT_TRUE(IsError(Client::Connect(address(), {.token = kAnn}).status(), kResourceExhausted));
  EXPECT_TRUE(As(kBob).Solve(FakeSpec("quick"), Ramp(10'000)).ok());
}

TEST_F(Access, AnUploadThatIsNotResumedLeavesNothing) {
  StartWith({"--upload-timeout", "1"});
  BareUpload ended(*stub_, kAnn, kTwoHalves);
  ended.Send(kHalf);
  EXPECT_TRUE(IsError(ended.Finish(), kInvalidArgument, "send the rest"));
  BareUpload stalled(*stub_, kBob, kTwoHalves);
  stalled.Send(kHalf);
  EXPECT_TRUE(IsError(ToStatus(stalled.stream->Finish()), kCancelled));
  EXPECT_TRUE(AwaitFiles(0));
}

TEST_F(Access, AnUploadIsResumedByItsOwnerWithItsSchema) {
  StartWith();
  BareUpload hanging(*stub_, kAnn, kTwoHalves);
  hanging.Send(kHalf);
  ASSERT_TRUE(AwaitFiles(1));
  EXPECT_EQ(BareUpload(*stub_, kBob, kTwoHalves).ReceivedBytes(), 0);
  BareUpload resumed(*stub_, kAnn, kTwoHalves);
  EXPECT_EQ(resumed.ReceivedBytes(), kHalf);
  EXPECT_FALSE(hanging.Finish().ok());

  BareUpload other(*stub_, kAnn, "upload: 'u' chunk {schema {rows: 50000 dense {columns: 2}}}");
  other.Send(kHalf);
  EXPECT_TRUE(IsError(other.Finish(), kInvalidArgument, "another schema"));
  EXPECT_EQ(StoredFiles(), 0);
}

// Breaks this process's own connections to the server.
void CutConnections(int port) {
  for (int descriptor = 0; descriptor < 256; ++descriptor) {
    sockaddr_in6 peer{};  // The port lies at the same place in both families.
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        peer.sin6_family != AF_UNIX && ntohs(peer.sin6_port) == port) {
      shutdown(descriptor, SHUT_RDWR);
    }
  }
}

TEST_F(Access, TheClientResumesACutUploadAndCleansUpAStoppedOne) {
  StartWith();
  const Dataset data = Ramp(2'000'000);
  constexpr int64_t kCutAt = 8 * kChunkBytes;
  int first_chunks = 0;
  bool cut = false;
  const auto cut_once = [&](int64_t sent, int64_t /*total*/) {
    first_chunks += sent == kChunkBytes ? 1 : 0;
    if (sent != kCutAt || std::exchange(cut, true)) return;
    EXPECT_TRUE(AwaitFiles(1));
    CutConnections(Must(Address::Parse(address())).port);
  };
  const DatasetInfo resumed = Must(client().Upload(data, {.on_upload = cut_once}));
  EXPECT_EQ(first_chunks, 1);
  EXPECT_EQ(resumed.sha256, Fingerprint(data));

  std::stop_source stop;
  const auto give_up = [&](int64_t sent, int64_t /*total*/) {
    if (sent == kCutAt && AwaitFiles(2)) stop.request_stop();
  };
  EXPECT_TRUE(
      IsError(client().Upload(data, {.on_upload = give_up}, {.stop = stop.get_token()}).status(),
              kCancelled));
  EXPECT_TRUE(AwaitFiles(1));
}

}  // namespace
}  // namespace nadir
