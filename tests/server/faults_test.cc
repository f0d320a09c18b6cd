// Cancellation, time limits, crashes and restarts.
#include <absl/time/clock.h>
#include <sys/resource.h>

#include <fstream>

#include "core/api/solve.h"
#include "server/store/sqlite.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;

// Dead, whether or not anyone has reaped it yet.
bool IsDead(pid_t process) {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), stat);
  return stat.empty() || stat.find(") Z ") != std::string::npos;
}

class Faults : public ServerFixture {
 protected:
  void SetUp() override {
    flags_ = {"--drain", "0"};
    Start();
  }

  // Runs a job to find it.
  pid_t WorkerProcess() const {
    return std::stoi(Must(client().Solve(FakeSpec("quick"), Ramp())).summary.notes[kProcessNote]);
  }
  void AwaitRunning(const std::string& job) const {
    AwaitEvent(job, [](const JobEvent& event) { return event.state == JobState::kRunning; });
  }
  CommandResult RunAnother(const std::string& listen, const std::filesystem::path& folder) const {
    return RunCommand("timeout 60 '" NADIR_FAKE_SERVER "' --listen " + listen + " --store '" +
                      folder.string() + "'");
  }
};

TEST_F(Faults, CancellingKeepsTheBestModelAndTheWorker) {
  const pid_t worker = WorkerProcess();
  for (const char* behaviour : {"gated", "slow-to-end"}) {
    const std::string job = Submit(Gated(behaviour));
    AwaitProgress(job);
    EXPECT_TRUE(Must(client().Cancel(job)).cancel_requested);
    EXPECT_EQ(Must(client().Wait(job)).state, JobState::kCancelled);
    EXPECT_EQ(Must(client().GetModel(job)).summary.status, SolveStatus::kCancelled);
  }
  EXPECT_EQ(WorkerProcess(), worker);
}

TEST_F(Faults, CancellingEndsAQueuedJobAtOnceAndKillsADeafOne) {
  const std::string deaf = Submit(FakeSpec("deaf"));
  const std::string queued = Submit(FakeSpec("quick"));
  AwaitRunning(deaf);
  EXPECT_EQ(Must(client().Cancel(queued)).state, JobState::kCancelled);
  Must(client().Cancel(deaf));
  EXPECT_EQ(Must(client().Wait(deaf)).state, JobState::kCancelled);
  EXPECT_TRUE(IsError(client().GetModel(deaf).status(), kFailedPrecondition, "cancelled"));

  const std::string done = Must(client().Solve(FakeSpec("quick"), Ramp())).job;
  EXPECT_EQ(Must(client().Cancel(done)).state, JobState::kSucceeded);
  EXPECT_EQ(Must(client().GetJob(queued)).attempts, 0);
}

TEST_F(Faults, ATimeLimitHoldsEvenIfTheSolverIgnoresIt) {
  Spec spec = Gated();
  spec.solver.time_limit = 0.05;
  const Summary summary = Must(client().Solve(spec, Ramp())).summary;
  EXPECT_EQ(summary.status, SolveStatus::kLimit);
  EXPECT_EQ(std::count(summary.notes.begin(), summary.notes.end(), kTimeLimitNote), 1);
  spec.data.target = "deaf";
  EXPECT_TRUE(IsError(client().Solve(spec, Ramp()).status(), kDeadlineExceeded, "time_limit"));
}

TEST_F(Faults, AJobThatAlwaysCrashesFailsAloneAfterThreeAttempts) {
  const Job job = Must(client().Wait(Submit(FakeSpec("crash"))));
  EXPECT_EQ(job.state, JobState::kFailed);
  EXPECT_EQ(job.attempts, 3);
  EXPECT_TRUE(IsError(job.error, kInternal, "SIGKILL"));
  EXPECT_TRUE(IsError(client().Solve(FakeSpec("greedy"), Ramp()).status(), kResourceExhausted));
  EXPECT_TRUE(client().Solve(FakeSpec("quick"), Ramp()).ok());
}

TEST_F(Faults, AKilledWorkersJobRunsAgain) {
  const pid_t worker = WorkerProcess();
  const std::string job = Submit(Gated());
  AwaitProgress(job);
  kill(worker, SIGKILL);
  OpenGate();
  const Job done = Must(client().Wait(job));
  EXPECT_EQ(done.state, JobState::kSucceeded);
  EXPECT_EQ(done.attempts, 2);
}

TEST_F(Faults, AFrozenWorkerIsKilledByACancellation) {
  kill(WorkerProcess(), SIGSTOP);
  Spec spec = FakeSpec("quick");
  spec.data.ignore = {std::string(900'000, 'x')};  // More than a socket holds.
  const std::string job = Submit(spec);
  AwaitRunning(job);
  Must(client().Cancel(job));
  EXPECT_EQ(Must(client().Wait(job, {absl::Now() + absl::Seconds(60)})).state,
            JobState::kCancelled);
}

TEST_F(Faults, AfterKillingTheServerNothingAcceptedIsLost) {
  const pid_t worker = WorkerProcess();
  const std::string finished = Must(client().Solve(FakeSpec("quick"), Ramp())).job;
  const std::string running = Submit(Gated());
  const std::string queued = Submit(FakeSpec("quick"), {.key = "k"});
  int64_t sequence = 0;
  for (int restart = 0; restart < 4; ++restart) {  // More often than a worker may crash.
    sequence = AwaitProgress(running, sequence).sequence;
    Stop(SIGKILL);
    EXPECT_TRUE(Eventually([&] { return IsDead(worker); }));
    Start();
    const auto any = [](const JobEvent&) { return true; };
    EXPECT_EQ(AwaitEvent(running, any, sequence).state, JobState::kQueued);
  }
  AwaitProgress(running, sequence);
  EXPECT_EQ(Must(client().GetModel(finished)).job, finished);
  EXPECT_EQ(Submit(FakeSpec("quick"), {.key = "k"}), queued);
  OpenGate();
  EXPECT_EQ(Must(client().Wait(running)).attempts, 5);
  EXPECT_EQ(Must(client().GetJob(running)).state, JobState::kSucceeded);
  EXPECT_EQ(Must(client().Wait(queued)).state, JobState::kSucceeded);
}

TEST_F(Faults, ARestartDoesNotReviveACancelledJob) {
  const std::string job = Submit(FakeSpec("deaf"));
  AwaitRunning(job);
  Must(client().Cancel(job));
  Stop(SIGKILL);
  Start();
  EXPECT_EQ(Must(client().GetJob(job)).state, JobState::kCancelled);
}

TEST_F(Faults, ATerminatedServerExitsCleanlyAndItsJobRunsLater) {
  const pid_t worker = WorkerProcess();
  const std::string job = Submit(Gated());
  AwaitProgress(job);
  EXPECT_EQ(Stop(SIGTERM), 0);
  EXPECT_TRUE(IsDead(worker));
  OpenGate();
  Start();
  EXPECT_EQ(Must(client().Wait(job)).state, JobState::kSucceeded);
}

TEST_F(Faults, ARestartRemovesLeftoversAndNothingElse) {
  const std::string job = Must(client().Solve(FakeSpec("quick"), Ramp())).job;
  Stop();
  for (const std::string& name : std::vector<std::string>{"0123456789abcdef.stored-dataset",
                                                          job + "-7.stored-model", "mine.model"}) {
    std::ofstream(store() / name) << "half";
  }
  Start();
  EXPECT_EQ(StoredFiles(), 2);
  EXPECT_TRUE(std::filesystem::exists(store() / "mine.model"));
  EXPECT_TRUE(client().GetModel(job).ok());
}

TEST_F(Faults, DamagedFilesGiveErrors) {
  const Model model = Must(client().Solve(FakeSpec("wide"), Ramp(100'000)));
  const std::string dataset = Must(client().GetJob(model.job)).dataset;
  std::filesystem::resize_file(store() / (model.job + "-1.stored-model"), 50);
  std::filesystem::resize_file(store() / (dataset + ".stored-dataset"), 100);
  EXPECT_TRUE(IsError(client().GetModel(model.job).status(), kDataLoss));
  EXPECT_TRUE(IsError(client().Submit(FakeSpec("quick"), dataset).status(), kDataLoss));
  std::filesystem::resize_file(store() / (model.job + "-1.stored-model"), 0);
  std::filesystem::remove(store() / (dataset + ".stored-dataset"));
  EXPECT_TRUE(IsError(client().GetModel(model.job).status(), kDataLoss));
  EXPECT_TRUE(IsError(client().Submit(FakeSpec("quick"), dataset).status(), kDataLoss));
}

TEST_F(Faults, ADamagedDatasetDoesNotStandInForANewUpload) {
  const Dataset data = Ramp(100'000);
  const std::string id = Must(client().Upload(data)).id;
  EXPECT_EQ(Must(client().Upload(data)).id, id);
  const std::filesystem::path file = store() / (id + ".stored-dataset");
  std::fstream(file).seekp(20'000).put(1);
  EXPECT_TRUE(IsError(client().Upload(data).status(), kDataLoss, id));
  std::filesystem::remove(file);
  EXPECT_TRUE(IsError(client().Upload(data).status(), kDataLoss, id));
  ASSERT_TRUE(client().DeleteDataset(id).ok());
  EXPECT_TRUE(client().Upload(data).ok());
}

TEST_F(Faults, ASecondServerGetsNeitherTheStoreNorThePort) {
  const CommandResult same_store = RunAnother("127.0.0.1:0", store());
  EXPECT_EQ(same_store.exit_code, 1);
  EXPECT_NE(same_store.output.find("another nadir-server"), std::string::npos);
  for (const std::string host : {"127.0.0.1", "localhost"}) {
    const CommandResult same_port =
        RunAnother(host + address().substr(address().find(':')), store() / "other");
    EXPECT_EQ(same_port.exit_code, 1);
    EXPECT_NE(same_port.output.find("cannot listen"), std::string::npos);
  }
  EXPECT_EQ(RunAnother("nonsense", store()).exit_code, 2);
}

TEST_F(Faults, TheStoreIsPrivateAndANewerOneIsRefused) {
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(store()).permissions() & ~perms::owner_all, perms::none);
  Stop(SIGTERM);
  ASSERT_TRUE(Must(Sqlite::Open(store() / "jobs.sqlite"))->Script("PRAGMA user_version = 99").ok());
  const CommandResult newer = RunAnother("127.0.0.1:0", store());
  EXPECT_EQ(newer.exit_code, 1);
  EXPECT_NE(newer.output.find("format version 99"), std::string::npos);
}

using FullDisk = ServerFixture;

TEST_F(FullDisk, FailsOnlyWhatDoesNotFitAndLeavesNoPartOfIt) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1 << 20, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  Start();
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_TRUE(IsError(client().Upload(Ramp(100'000)).status(), kResourceExhausted));
  EXPECT_TRUE(IsError(client().Solve(FakeSpec("wide"), Ramp()).status(), kResourceExhausted));
  EXPECT_EQ(StoredFiles(), 1);  // The failed job's data.
  EXPECT_TRUE(client().Solve(FakeSpec("quick"), Ramp()).ok());
}

using OldStore = ServerFixture;

// The fixture has a finished job, one that was running, and a queued one with a warm start.
TEST_F(OldStore, OfVersion1StillOpensAndRuns) {
  std::filesystem::copy(NADIR_FIXTURES "/store-v1", store());
  Start(2);
  const std::vector<Job> jobs = Must(client().ListJobs()).jobs;
  ASSERT_EQ(jobs.size(), 3);
  EXPECT_EQ(Must(client().GetModel(jobs[2].id)).MainFit().values, (std::vector<double>{1, 2}));
  EXPECT_EQ(Submit(FakeSpec("quick"), {.key = "finished"}), jobs[2].id);
  EXPECT_GT(AwaitProgress(jobs[1].id).sequence, 10'000);
  Must(client().Wait(jobs[0].id));
  EXPECT_EQ(Must(client().GetModel(jobs[0].id)).summary.notes[kWarmStartNote], "1 fit at 2");
}

}  // namespace
}  // namespace nadir
