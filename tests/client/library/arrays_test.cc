// Named arrays, and predictions without data, through the real server and the embedded one.
#include <cmath>

#include "core/api/solve.h"
#include "server/embedded.h"
#include "tests/server/harness/bare_calls.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;
using Numbers = std::vector<double>;

Numbers NumbersOf(const Values& values) {
  return std::visit([](auto span) { return Numbers(span.begin(), span.end()); }, values);
}

Numbers ColumnOf(const Predictions& predictions, size_t position = 0) {
  return NumbersOf(std::get<Values>(predictions.table.columns.at(position).cells));
}

// The step turns (a, b, c) into (b, c, a). So the observation is of b, whose prior is 2, and at
// equal sigmas the analysis is (1.5, 3, 3).
Spec TurnSpec() { return {.problem = "assimilate", .assimilation = {.model = "linear"}}; }

Dataset TurnData(float last = 3) {
  Dataset data{.rows = 1};
  data.matrix = DenseMatrix{.columns = 3, .values = data.Own(Numbers{1, 0, 4})};
  data.annex.arrays = {
      {"background", Tensor::Of<float>({1.5, 2, last})},
      {"step_matrix_entries", Tensor::Of<double>({0, 1, 1, 1, 2, 1, 2, 0, 1}, {3, 3})},
      {"step_matrix_shape", Tensor::Of<double>({3, 3})}};
  return data;
}

// The parameter says whether the server is embedded.
class Arrays : public ServerFixture, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return Start(1, NADIR_SERVER);
    embedded_ = Must(EmbeddedServer::Start());
  }
  const Client& Caller() const { return GetParam() ? embedded_->client() : client(); }

  std::unique_ptr<EmbeddedServer> embedded_;
};

INSTANTIATE_TEST_SUITE_P(RemoteOrEmbedded, Arrays, testing::Bool());

TEST_P(Arrays, ReachTheSolverAndComeBackInTheModel) {
  const Model model = Must(Caller().Solve(TurnSpec(), TurnData()));
  ASSERT_TRUE(CheckModel(model).ok());
  EXPECT_EQ(NumbersOf(model.MainFit().annex.Find("state")->values), (Numbers{1.5, 3, 3}));
  EXPECT_EQ(model.annex.Find("background")->As<float>().size(), 3);
  EXPECT_EQ(model.MainFit().quantities.at("steps"), 1);

  const Job again = Must(Caller().Submit(TurnSpec(), TurnData(), {.warm_start = &model}));
  EXPECT_EQ(Must(Caller().Wait(again.id)).state, JobState::kSucceeded);
}

TEST_P(Arrays, TellDatasetsAndKeysApart) {
  const std::string id = Must(Caller().Upload(TurnData())).id;
  EXPECT_EQ(Must(Caller().Upload(TurnData())).id, id);
  EXPECT_NE(Must(Caller().Upload(TurnData(4))).id, id);
  Dataset labelled = TurnData();
  labelled.annex.texts["profile"] = {std::string("\0\xFF", 2)};
  EXPECT_NE(Must(Caller().Upload(labelled)).id, id);

  Must(Caller().Submit(TurnSpec(), id, {.key = "k"}));
  EXPECT_TRUE(
      IsError(Caller().Submit(TurnSpec(), TurnData(4), {.key = "k"}).status(), kAlreadyExists));
}

TEST_P(Arrays, OneWhoseShapeIsWrongIsRefused) {
  Dataset data = TurnData();
  data.annex.arrays["background"].shape = {2, 2};
  EXPECT_TRUE(IsError(Caller().Submit(TurnSpec(), data).status(), kInvalidArgument, "background"));
}

TEST_P(Arrays, AForecastNeedsNoData) {
  const std::string job = Must(Caller().Solve(TurnSpec(), TurnData())).job;
  const Predictions next = Must(Caller().Predict(job, Dataset(), {.steps = 1}));
  EXPECT_EQ(ColumnOf(next), (Numbers{3, 1.5, 3}));
  EXPECT_EQ(ColumnOf(next, 1), (Numbers{2, 2, 2}));
  // This one takes several messages.
  EXPECT_EQ(ColumnOf(Must(Caller().Predict(job, Dataset(), {.steps = 40'000})), 1).back(), 40'001);

  const std::pair<PredictOptions, const char*> refusals[] = {
      {{}, "give --steps N"},
      {{.steps = 0}, "--steps: "},
      {{.steps = int64_t{1} << 21}, "--steps: "},
      {{.score = true, .steps = 1}, "--score: "},
      {{.top = 1}, "--top: "},
      {{.threshold = 0.5, .steps = 1}, "--threshold: "},
      {{.transform = true}, "does not transform"}};
  for (const auto& [options, words] : refusals)
    EXPECT_TRUE(
        IsError(Caller().Predict(job, Dataset(), options).status(), kInvalidArgument, words));
}

TEST_P(Arrays, AListOfUnseenItemsMayBeEmpty) {
  for (const double last : {5.0, double{NAN}}) {
    Dataset ratings{.rows = 2};
    ratings.matrix = DenseMatrix{.columns = 2, .values = ratings.Own(Numbers{1, 2, 3, last})};
    const Model model =
        Must(Caller().Solve({.problem = "complete", .linear = {.lambda = {0.1}}}, ratings));
    const Predictions best = Must(Caller().Predict(model.job, Dataset(), {.top = 3}));
    EXPECT_EQ(best.table.rows, std::isnan(last) ? 1 : 0);
    EXPECT_EQ(best.table.columns.at(0).name, "prediction");
  }
}

class BareArrays : public ServerFixture {
 protected:
  void SetUp() override {
    Start(1, NADIR_SERVER);
    stub_ = v1::Nadir::NewStub(BareChannel(address()));
  }

  absl::StatusOr<std::string> SubmitInline(const std::string& arrays) {
    const auto request = FromText<v1::SubmitJobRequest>(
        "spec {problem: 'assimilate' assimilation {model: 'linear'}}"
        "data {dense {columns: 3 values: [1, 0, 4]} arrays {name: 'background' shape: 1 values: "
        "1}" +
        arrays + "}");
    grpc::ClientContext context;
    v1::Job job;
    const absl::Status status = ToStatus(stub_->SubmitJob(&context, request, &job));
    if (!status.ok()) return status;
    return job.id();
  }

  // A matrix of one number, and two arrays of one each.
  absl::StatusOr<std::string> Upload(const std::string& first, const std::string& second) {
    grpc::ClientContext context;
    v1::Dataset dataset;
    const auto stream = stub_->UploadDataset(&context, &dataset);
    stream->WriteLast(FromText<v1::UploadDatasetRequest>(
                          "chunk {schema {rows: 1 dense {columns: 1} arrays {" + first +
                          "} arrays {" + second + "}} data: 'aaaaaaaabbbbbbbbcccccccc'}"),
                      {});
    const absl::Status status = ToStatus(stream->Finish());
    if (!status.ok()) return status;
    return dataset.id();
  }

  std::unique_ptr<v1::Nadir::Stub> stub_;
};

// (x - 1)^2 + (2 x - 4)^2 is least at 1.8, which doubles at each step.
TEST_F(BareArrays, InlineOnesAreSolvedAndForecast) {
  const std::string job =
      Must(SubmitInline("arrays {name: 'step_matrix' shape: [1, 1] values: 2}"));
  Must(client().Wait(job));
  grpc::ClientContext context;
  const auto stream = stub_->Predict(&context);
  stream->WriteLast(FromText<v1::PredictRequest>("job: '" + job + "' no_data: true steps: 1"), {});
  v1::PredictResponse response;
  ASSERT_TRUE(stream->Read(&response));
  EXPECT_NEAR(response.columns(0).numbers(0), 7.2, 1e-12);
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(BareArrays, BadOnesNameTheirField) {
  for (const auto& [arrays, words] :
       {std::pair{"", "step_matrix"},
        {"arrays {name: 'step_matrix' shape: [1, 2] values: 2}", "data.arrays: the shape"},
        {"arrays {name: 'step_matrix' shape: [-1, -1] values: 2}", "data.arrays: the shape"},
        {"arrays {name: 'background' shape: 1 values: 2}", "used twice"}}) {
    EXPECT_TRUE(IsError(SubmitInline(arrays).status(), kInvalidArgument, words));
  }
  for (const auto& [second, words] : {std::pair{"name: 'a' shape: 1", "used twice"},
                                      {"name: 'b'", "impossible"},
                                      {"name: 'b' shape: [4294967296, 4294967296]", "impossible"},
                                      {"name: 'b' shape: 2", "8 bytes short"}}) {
    EXPECT_TRUE(IsError(Upload("name: 'a' shape: 1", second).status(), kInvalidArgument, words));
  }
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(BareArrays, AnUploadInAnyOrderMayBeRepeated) {
  const std::string id = Must(Upload("name: 'z' shape: 1", "name: 'a' shape: 1"));
  EXPECT_EQ(Must(Upload("name: 'z' shape: 1", "name: 'a' shape: 1")), id);
}

}  // namespace
}  // namespace nadir
