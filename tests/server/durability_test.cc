// Random kills, checkpoints, draining, a full disk and retention.
#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>
#include <sched.h>
#include <sys/mount.h>

#include <fstream>

#include "server/store/folder_shelf.h"
#include "server/workers/checkpoint_timer.h"
#include "tests/server/harness/kill_trial.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;

class Kills : public ServerFixture {
 protected:
  void Try(KillTrial trial) {
    trial.servers = {{NADIR_REAL_SERVER, "--store", store(), "--workers", "3", "--cores", "3",
                      "--checkpoint-every", "0"}};
    trial.log = store().parent_path() / "log";
    RunKillTrial(trial);

    Start();  // Once every job is deleted, nothing is left.
    for (JobPage page; !(page = Must(client().ListJobs())).jobs.empty();) {
      for (const Job& job : page.jobs) ASSERT_TRUE(client().Delete(job.id).ok());
    }
    EXPECT_EQ(StoredFiles(), 0);
  }
};

TEST_F(Kills, AFewLoseNothing) { Try({.jobs = 100, .clients = 8, .kills = 8}); }

// Run it with --gtest_also_run_disabled_tests. --gtest_random_seed picks the kills.
TEST_F(Kills, DISABLED_FiftyLoseNoneOfAThousandJobs) {
  Try({.seed = unsigned(testing::UnitTest::GetInstance()->random_seed())});
}

class Checkpoints : public ServerFixture {
 protected:
  // Returns once the job has stored two checkpoints.
  std::string Checkpointed(const Spec& spec) const {
    std::string job = Submit(spec);
    AwaitEvent(job, [](const JobEvent& event) { return event.progress.gap >= 3; });
    return job;
  }
  std::string Resumed(const std::string& job) const {
    OpenGate();
    EXPECT_EQ(Must(client().Wait(job)).state, JobState::kSucceeded);
    return Must(client().GetModel(job)).summary.notes.at(kResumeNote);
  }
  void StartEager() {
    flags_ = {"--checkpoint-every", "0"};
    Start();
  }
};

TEST_F(Checkpoints, OutliveTheWorkerAndTheServer) {
  StartEager();
  const std::string job = Checkpointed(Gated("resumable"));
  kill(process().Workers().at(0), SIGKILL);
  ASSERT_TRUE(Eventually([&] { return Must(client().GetJob(job)).attempts == 2; }));
  Stop();
  Start();
  EXPECT_GE(std::stoi(Resumed(job)), 2);
  EXPECT_EQ(StoredFiles(), 2);  // The data and the model.
}

TEST_F(Checkpoints, ADamagedOneCostsOnlyTime) {
  StartEager();
  const std::string job = Checkpointed(Gated("resumable"));
  Stop();
  for (const auto& entry : std::filesystem::directory_iterator(store())) {
    if (entry.path().extension() == ".stored-model") std::filesystem::resize_file(entry, 99);
  }
  Start();
  EXPECT_EQ(Resumed(job), "0");
}

TEST_F(Checkpoints, TheLastIsTheModelOfASolverThatHadToBeKilled) {
  StartEager();
  const std::string job = Checkpointed(Gated("resumable-deaf"));
  Must(client().Cancel(job));
  EXPECT_EQ(Must(client().Wait(job)).state, JobState::kCancelled);
  EXPECT_EQ(Must(client().TakeModel(job)).summary.status, SolveStatus::kCancelled);

  Spec spec = Gated("resumable-deaf");
  spec.solver.time_limit = 0.5;
  const Job limited = Must(client().Wait(Submit(spec)));
  EXPECT_EQ(limited.state, JobState::kSucceeded);
  EXPECT_EQ(Must(client().TakeModel(limited.id)).summary.status, SolveStatus::kLimit);
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(Checkpoints, ATerminatedServerAsksForOneAtOnceAndRequeues) {
  flags_ = {"--checkpoint-every", "3600", "--drain", "1"};
  Start();
  const std::string job = Submit(Gated("resumable"));
  AwaitProgress(job);
  EXPECT_EQ(Stop(SIGTERM), 0);
  {
    FolderShelf shelf(store());
    const auto stored = Must(OpenSqliteStore(store() / "jobs.sqlite", shelf));
    const JobRecord record = Must(stored->GetJob("", job));
    EXPECT_EQ(record.job().state(), v1::JOB_STATE_QUEUED);
    EXPECT_EQ(record.crashes(), 0);
  }
  Start();
  EXPECT_EQ(Resumed(job), "1");
}

TEST_F(Checkpoints, ADrainingServerFinishesWhatRunsAndStartsNothing) {
  flags_ = {"--checkpoint-every", "3600", "--drain", "3600"};
  Start();
  const std::string running = Submit(Gated("resumable"));
  const std::string queued = Submit(FakeSpec("quick"));
  AwaitProgress(running);
  kill(process().pid(), SIGTERM);
  AwaitEvent(running, [](const JobEvent& event) { return event.progress.gap == 1; });
  OpenGate();
  EXPECT_EQ(Stop(SIGTERM), 0);
  const absl::Time restart = absl::Now();
  Start();
  EXPECT_EQ(Must(client().Wait(running)).attempts, 1);
  EXPECT_GT(Must(client().Wait(queued)).started, restart);
}

TEST(CheckpointTimer, KeepsTheirCostToAFiftieth) {
  const auto at = [](int seconds) { return absl::FromUnixSeconds(seconds); };
  CheckpointTimer timer(absl::Seconds(10), at(0));
  EXPECT_FALSE(timer.Due(at(9)));
  EXPECT_TRUE(timer.Due(at(10)));
  timer.Begin(at(10));
  EXPECT_FALSE(timer.Due(at(11)));
  timer.End(at(12));
  EXPECT_FALSE(timer.Due(at(111)));
  EXPECT_TRUE(timer.Due(at(112)));
}

using SmallDisk = ServerFixture;

TEST_F(SmallDisk, WhenItIsFullTheQueueWaitsAndJobsStillEndAndGo) {
  std::filesystem::create_directory(store());
  if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
      mount("small", store().c_str(), "tmpfs", 0, "size=32m") != 0) {
    GTEST_SKIP() << "this user may not mount a small disk";
  }
  const absl::Cleanup unmount = [&] { umount2(store().c_str(), MNT_DETACH); };
  const auto fill = [&] {
    std::ofstream filler(store() / "filler", std::ios::app);
    while (filler << std::string(4096, 'x') << std::flush) continue;
  };
  Start();
  std::vector<std::string> jobs = {Submit(Gated()), Submit(FakeSpec("quick"))};
  AwaitProgress(jobs[0]);
  for (int k = 0; k < 20; ++k) jobs.push_back(Submit(Gated()));
  const std::string upload = Must(client().Upload(Ramp(20'000))).id;
  fill();
  EXPECT_TRUE(IsError(client().Submit(Gated(), Ramp()).status(), kResourceExhausted, "disk"));
  for (int k = 2; k < 12; ++k) {
    fill();
    EXPECT_EQ(Must(client().Cancel(jobs[k])).state, JobState::kCancelled);
  }
  OpenGate();
  EXPECT_EQ(Must(client().Wait(jobs[0])).state, JobState::kSucceeded);
  Stop();
  fill();
  Start();
  for (int k = 2; k < std::ssize(jobs); ++k) {
    fill();
    Must(client().Cancel(jobs[k]));
    EXPECT_TRUE(client().Delete(jobs[k]).ok());
  }
  EXPECT_TRUE(client().DeleteDataset(upload).ok());
  EXPECT_EQ(Must(client().GetJob(jobs[1])).attempts, 0);
  std::filesystem::remove(store() / "filler");
  EXPECT_EQ(Must(client().Wait(jobs[1])).state, JobState::kSucceeded);
  EXPECT_EQ(StoredFiles(), 4);
}

using Retention = ServerFixture;

TEST_F(Retention, TakesFinishedJobsAndSparesWhatALiveOneNeeds) {
  Start(2);
  const std::string needed = Must(client().Upload(Ramp())).id;
  const std::string live = Must(client().Submit(Gated(), needed)).id;
  Must(client().Upload(Ramp(4)));
  Must(client().Solve(FakeSpec("quick"), Ramp()));
  Stop();
  flags_ = {"--keep-days", "0.000001"};
  Start();
  EXPECT_TRUE(Eventually([&] { return StoredFiles() == 1; }));
  EXPECT_EQ(Must(client().ListDatasets()).at(0).id, needed);
  EXPECT_EQ(Must(client().ListJobs()).jobs.at(0).id, live);
  OpenGate();
  EXPECT_TRUE(Eventually([&] { return StoredFiles() == 0; }));
}

}  // namespace
}  // namespace nadir
