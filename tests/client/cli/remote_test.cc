// The command against a nadir-server process.
#include <fmt/format.h>

#include <csignal>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Remote : public CommandTest {
 protected:
  void SetUp() override {
    server_ = process_.Await(R"(listening on ([0-9.]+:[0-9]+)\s)");
    ASSERT_NE(server_, "") << process_.Finish().err;
  }

  // The one line that `submit` and `data put` print.
  std::string Id(const std::string& arguments) const { return Lines(Output(arguments)).at(0); }
  std::string Submit(const std::string& request) const { return Id("submit " + request); }

  Process process_{
      fmt::format("exec '{}' --listen 127.0.0.1:0 --store store --workers 1", NADIR_SERVER_PROGRAM),
      root_};
};

TEST_F(Remote, SolveNamesItsServerAndEqualsAnEmbeddedOne) {
  WriteNoisy(80, 10);
  const std::string solve = "solve lasso noisy.csv --target y --cv 4 --threads 1 --json -o ";
  const Ended remote = Nadir(solve + "remote.nadir");
  ASSERT_EQ(remote.code, 0) << remote.err;
  EXPECT_THAT(remote.err, HasSubstr(server_));
  Output(solve + "embedded.nadir --server ''");
  EXPECT_EQ(Output("predict remote.nadir noisy.csv"), Output("predict embedded.nadir noisy.csv"));
  const Json jobs = JsonOf("jobs");
  ASSERT_EQ(jobs.size(), 1);
  EXPECT_EQ(jobs[0]["job"], Json::parse(remote.out)["job"]);
}

TEST_F(Remote, AModelThatCannotBeSavedCanBeFetchedAgain) {
  const Ended ended = Nadir(fmt::format("solve {} -o /dev/full", kLasso));
  EXPECT_EQ(ended.code, 1);
  const std::string result = "result " + JsonOf("jobs").at(0)["job"].get<std::string>();
  EXPECT_THAT(ended.err, HasSubstr("nadir " + result));
  Output(result + " -o m.nadir");
}

TEST_F(Remote, AJobLivesFromSubmitToDelete) {
  const std::string job = Submit(kLasso);
  const Json result = JsonOf("wait " + job);
  EXPECT_EQ(result["job"], job);
  EXPECT_NEAR(result["objective"], kLassoObjective, 1e-10);
  EXPECT_EQ(JsonOf("jobs")[0]["state"], "succeeded");
  EXPECT_THAT(Output("jobs"), ContainsRegex(job + " +succeeded +lasso"));
  Output("result " + job + " -o m.nadir");
  Output("verify m.nadir design.csv");

  Output("delete " + job);
  EXPECT_EQ(JsonOf("jobs"), Json::array());
  EXPECT_EQ(JsonOf("data list"), Json::array());
  for (const char* command : {"wait ", "watch ", "cancel ", "delete ", "result "}) {
    EXPECT_THAT(Refusal(command + job), HasSubstr(job));
  }
}

TEST_F(Remote, WatchShowsTheValidationScore) {
  WriteNoisy(200, 4);
  const std::string job = Submit("autoencoder noisy.csv --epochs 1000000000");
  const std::unique_ptr<Process> watch = Start("watch --json " + job);
  EXPECT_EQ(watch->Await(R"re("score":\{"source":"validation","measure":"(\w+)","value":\d)re"),
            "mse");
  Output("cancel " + job);
}

TEST_F(Remote, WatchResumesAfterASequence) {
  const std::string watch = "watch --json " + Submit(kLasso);
  const std::vector<std::string> lines = Lines(Output(watch));
  ASSERT_GE(lines.size(), 1);
  const Json last = Json::parse(lines.back());
  EXPECT_EQ(last["state"], "succeeded");
  EXPECT_NEAR(last["objective"], kLassoObjective, 1e-10);
  EXPECT_TRUE(last.contains("iteration") && last.contains("seconds") && last.contains("gap"));
  const int64_t sequence = last["sequence"];
  EXPECT_EQ(Output(fmt::format("{} --from {}", watch, sequence - 1)), lines.back() + '\n');
  EXPECT_EQ(Output(fmt::format("{} --from {}", watch, sequence)), "");
}

TEST_F(Remote, AKeyGivesTheSameJobOnlyForTheSameRequest) {
  const std::string request = std::string(kLasso) + " --key nightly";
  EXPECT_EQ(Submit(request), Submit(request));
  EXPECT_THAT(Refusal("submit " + request + " --no-intercept"), HasSubstr("--key"));
}

TEST_F(Remote, ADatasetIsUploadedOnceAndReused) {
  const std::string id = Id("data put design.csv");
  EXPECT_THAT(Output("data list"), ContainsRegex(id + " +design.csv +8 +4"));
  const std::string solve = "solve lasso --lambda 0.5 --tol 1e-12 -o m.nadir dataset:" + id;
  EXPECT_NEAR(JsonOf(solve + " --target y")["objective"], kLassoObjective, 1e-10);
  EXPECT_THAT(Refusal(solve + " --target price"), ContainsRegex("--target.*price"));
  Output("data delete " + id);
  EXPECT_THAT(Refusal(solve + " --target y"), HasSubstr(id));
}

TEST_F(Remote, ReadingFlagsAreRefusedForAnUploadedDataset) {
  const std::string solve = "solve lasso --target y dataset:" + Id("data put design.csv");
  for (const char* flag :
       {" --y design.csv", " --format csv", " --header", " --no-header", " --decimal comma"}) {
    EXPECT_THAT(Refusal(solve + flag), HasSubstr("nadir data put"));
  }
  Output(solve + " --header --test design.csv -o m.nadir");
}

TEST_F(Remote, OutputsNeverReplaceTheFileBehindAJobOrADataset) {
  const std::string data = Read("design.csv");
  const std::string wait = "wait " + Submit(kLasso);
  const std::string solve = "solve lasso --target y dataset:" + Id("data put design.csv");
  for (const std::string& command : {wait, solve}) {
    EXPECT_THAT(Refusal(command + " -o design.csv"), HasSubstr("is not a model"));
    EXPECT_THAT(Refusal(command + " --trace design.csv"), HasSubstr("is not a trace"));
    Output(command + " -o m.nadir --trace trace.csv");
  }
  EXPECT_THAT(Refusal("result" + wait.substr(4) + " -o design.csv"), HasSubstr("is not a model"));
  EXPECT_EQ(Read("design.csv"), data);
}

TEST_F(Remote, BadDataIsRefusedWithItsLineBeforeAnyUpload) {
  Write("holes.csv", "a,y\n1,2\n\n,3\n2,5\n");
  EXPECT_THAT(Refusal("solve lasso holes.csv --target y"),
              AllOf(HasSubstr("holes.csv"), HasSubstr("line 4"), HasSubstr("--missing")));
  EXPECT_EQ(JsonOf("jobs"), Json::array());
  EXPECT_EQ(JsonOf("data list"), Json::array());
}

// A key is tied to the uploaded data, so it tells whether two uploads were the same.
TEST_F(Remote, AnIgnoredColumnIsNotUploaded) {
  const std::vector<std::array<std::string, 3>> pairs = {
      {"table.csv --target y --ignore name", "name,a,y\nAda,1,2\nBo,2,5\nCy,4,6\n",
       "name,a,y\nDi,1,2\nDi,2,5\n,4,6\n"},
      {"upper.csv --target y --ignore name", "NAME,a,Y\nAda,1,2\nBo,2,5\nCy,4,6\n",
       "NAME,a,Y\nDi,1,2\nDi,2,5\n,4,6\n"},
      {"sparse.svm --ignore 1", "2 1:7 2:1\n5 2:2\n6 2:4\n", "2 2:1\n5 1:3 2:2\n6 2:4\n"}};
  for (const auto& [input, first, second] : pairs) {
    const std::string file = input.substr(0, input.find(' '));
    const std::string request = fmt::format("lasso {} --lambda 0.1 --key {}", input, file);
    Write(file, first);
    const std::string job = Submit(request);
    Write(file, second);
    EXPECT_EQ(Submit(request), job) << input;
    Output("wait " + job + " -o m.nadir");
    Output("verify m.nadir " + file);
  }
}

TEST_F(Remote, UnusedColumnsOfAResponseFileAreNotUploaded) {
  Write("x.mtx", "%%MatrixMarket matrix array real general\n3 1\n1\n2\n4\n");
  const std::string request =
      "lasso x.mtx --y people.csv --target y --weights w --lambda 0.1 --key k";
  Write("people.csv", "name,salary,w,y\nAda,10,1,2\nBo,20,3,5\nCy,30,2,6\n");
  const std::string job = Submit(request);
  Write("people.csv", "name,salary,w,y\nDi,11,1,2\nEd,21,3,5\nFlo,31,2,6\n");
  EXPECT_EQ(Submit(request), job);
  Output("wait " + job + " -o m.nadir");
  Output("verify m.nadir x.mtx --y people.csv");
}

TEST_F(Remote, CtrlCOnlyDetachesFromWatchAndWait) {
  const std::string job = Submit(EndlessJob());
  for (const char* command : {"watch ", "wait "}) {
    const auto attached = Start(command + job);
    ASSERT_NE(attached->Await("objective"), "");
    attached->Signal(SIGINT);
    const Ended ended = attached->Finish();
    EXPECT_EQ(ended.code, 130);
    EXPECT_THAT(ended.err, HasSubstr("nadir watch " + job));
    EXPECT_EQ(JsonOf("jobs")[0]["state"], "running");
  }
  EXPECT_THAT(Refusal("result " + job), HasSubstr("still running"));
  EXPECT_THAT(Refusal("delete " + job), HasSubstr("cancel"));

  const std::string queued = Submit(kLasso);
  EXPECT_EQ(JsonOf("cancel " + queued)["state"], "cancelled");
  EXPECT_EQ(JsonOf("wait " + queued, 3)["status"], "cancelled");
  Output("cancel " + job);
  EXPECT_EQ(JsonOf("wait " + job + " -o m.nadir", 3)["status"], "cancelled");
  Output("verify m.nadir noisy.csv");
}

TEST_F(Remote, CtrlCInSolveCancelsAndSaves) {
  const auto solve = Start("solve " + EndlessJob() + " -o m.nadir");
  ASSERT_NE(solve->Await("objective"), "");
  solve->Signal(SIGINT);
  EXPECT_EQ(solve->Finish().code, 3);
  EXPECT_EQ(JsonOf("jobs")[0]["state"], "cancelled");
  EXPECT_EQ(JsonOf("show m.nadir")["status"], "cancelled");
}

TEST_F(Remote, AServerThatHasGoneIsAFailure) {
  process_.Signal(SIGTERM);
  process_.Finish();
  const Ended ended = Nadir(fmt::format("solve {} --json", kLasso));
  EXPECT_EQ(ended.code, 1);
  EXPECT_THAT(ended.err, HasSubstr(server_));
  EXPECT_EQ(Json::parse(ended.out)["status"], "failed");
}

}  // namespace
}  // namespace nadir::testing
