// Several server processes on one database.
#include <absl/time/clock.h>
#include <fmt/core.h>

#include <array>

#include "tests/server/harness/kill_trial.h"
#include "tests/server/postgres/fixture.h"

namespace nadir {
namespace {

class Servers : public PostgresFixture {
 protected:
  Client Launch(ServerProcess& server, const std::vector<std::string>& flags = {}) const {
    EXPECT_TRUE(server.Start(Words(NADIR_FAKE_SERVER, flags), log())) << TextOf(log());
    return Must(Client::Connect(server.address()));
  }

  static void AwaitRunning(const Client& client, const std::string& job, int attempt = 1) {
    ASSERT_TRUE(Eventually([&] {
      const Job found = Must(client.GetJob(job));
      return found.state == JobState::kRunning && found.attempts >= attempt;
    }));
  }

  // Each of three servers is killed now and then, one is stopped until well past its lease, and
  // the database crashes.
  void Try(KillTrial trial, int stalls_and_crashes) {
    trial.servers.assign(3, Words(NADIR_REAL_SERVER, {"--workers", "2", "--checkpoint-every", "0",
                                                      "--lease", "1", "--cache-size", "8M"}));
    trial.log = log();
    for (int k = 0; k < stalls_and_crashes; ++k) {
      trial.faults.emplace_back([](ServerProcess& server) {
        kill(server.pid(), SIGSTOP);
        absl::SleepFor(absl::Seconds(2));
        kill(server.pid(), SIGCONT);
      });
      trial.faults.emplace_back([](ServerProcess&) {
        CrashPostgres();
        StartPostgres();
      });
    }
    RunKillTrial(trial);

    ServerProcess server;  // Once every job is deleted, nothing is left.
    const Client client = Launch(server, {"--lease", "1"});
    for (JobPage page; !(page = Must(client.ListJobs())).jobs.empty();) {
      for (const Job& job : page.jobs) ASSERT_TRUE(client.Delete(job.id).ok());
    }
    EXPECT_TRUE(Eventually([&] { return Count("nadir.files") == 0; }));
    EXPECT_EQ(Count("nadir.chunks") + Count("nadir.items") + Count("nadir.datasets"), 0);
    EXPECT_EQ(Count("nadir.owners WHERE (bytes, queued, running, succeeded) <> (0, 0, 0, 0)"), 0);
  }
};

TEST_F(Servers, AnyOfThemAcceptsRunsWatchesOrCancelsAnyJob) {
  std::array<ServerProcess, 2> servers;
  const Client busy = Launch(servers[0]);
  const std::string held = Must(busy.Submit(Gated(), Ramp())).id;
  AwaitRunning(busy, held);
  const Client idle = Launch(servers[1]);

  const Dataset large = Ramp(200'000);
  const std::string wide = Must(busy.Submit(FakeSpec("wide"), large)).id;
  ASSERT_EQ(Must(busy.Wait(wide)).state, JobState::kSucceeded);
  const Model model = Must(busy.GetModel(wide));
  EXPECT_EQ(model.summary.notes[kProcessNote], std::to_string(servers[1].Workers().at(0)));
  EXPECT_EQ(model.path.back().values.back(), kWideFeatures);

  int progress = 0;
  const auto cancel_in_a_while = [&](const JobEvent& event) {
    if (event.progress.stage == "gated" && ++progress == 20) Must(idle.Cancel(held));
  };
  const Job cancelled = Must(idle.Watch(held, cancel_in_a_while));
  EXPECT_EQ(cancelled.state, JobState::kCancelled);
  EXPECT_EQ(cancelled.attempts, 1);
  EXPECT_EQ(Must(idle.GetModel(held)).summary.status, SolveStatus::kCancelled);
}

TEST_F(Servers, OneThatWakesAfterItsLeaseLeavesItsSuccessorsResult) {
  std::array<ServerProcess, 2> servers;
  const Client sleeper = Launch(servers[0], {"--lease", "1"});
  const std::string job = Must(sleeper.Submit(Gated(), Ramp())).id;
  ASSERT_TRUE(Eventually([&] { return !servers[0].Workers().empty(); }));
  kill(servers[0].pid(), SIGSTOP);
  const Client successor = Launch(servers[1]);
  AwaitRunning(successor, job, 2);
  OpenGate();
  const Job finished = Must(successor.Wait(job));
  kill(servers[0].pid(), SIGCONT);
  ASSERT_TRUE(Eventually([&] { return TextOf(log()).find("lease_lost") != std::string::npos; }));
  EXPECT_EQ(Must(sleeper.GetJob(job)).finished, finished.finished);
  EXPECT_EQ(Must(sleeper.GetModel(job)).summary.notes[kProcessNote],
            std::to_string(servers[1].Workers().at(0)));
}

TEST_F(Servers, ThePasswordReachesNoLogWorkerOrListOfProcesses) {
  Execute("CREATE ROLE guarded LOGIN PASSWORD 'right-secret' IN ROLE nadir");
  const std::string plain = DatabaseUrl(folder(), "guarded");
  for (const auto& [store, variable] :
       {std::pair(plain, "right-secret"),
        {DatabaseUrl(folder(), "guarded:right-secret"), "secret"}}) {
    setenv("PGPASSWORD", variable, 1);
    ServerProcess server;
    const Client client = Launch(server, {"--store", store});
    unsetenv("PGPASSWORD");
    Must(client.Wait(Must(client.Submit(FakeSpec("quick"), Ramp())).id));
    const std::string shown = TextOf(fmt::format("/proc/{}/cmdline", server.pid())) +
                              TextOf(fmt::format("/proc/{}/environ", server.Workers().at(0)));
    EXPECT_EQ(shown.find("secret"), std::string::npos);
  }
  const std::string wrong = DatabaseUrl(folder(), "guarded:wrong-secret");
  for (const std::vector<std::string>& flags : {std::vector<std::string>{"--store=" + wrong},
                                                {wrong},
                                                {"--stork=" + wrong},
                                                {"--store=postgres:/guarded:secret@/db"},
                                                {"--store=dbname=secret"}}) {
    EXPECT_FALSE(ServerProcess().Start(Words(NADIR_FAKE_SERVER, flags), log()));
  }
  EXPECT_NE(TextOf(log()).find("password authentication failed"), std::string::npos);
  EXPECT_NE(TextOf(log()).find("postgresql://guarded@"), std::string::npos);
  EXPECT_EQ(TextOf(log()).find("secret"), std::string::npos) << TextOf(log());
}

TEST_F(Servers, ACacheIsPrivateAndADeadServersIsEmptiedByTheNext) {
  ServerProcess server;
  const Client client = Launch(server);
  const std::string job = Must(client.Submit(FakeSpec("wide"), Ramp(10'000))).id;
  Must(client.Wait(job));
  EXPECT_EQ(status(folder() / "cache/server-1").permissions(), std::filesystem::perms::owner_all);
  EXPECT_EQ(FilesIn(folder() / "cache"), 2);
  server.Stop();
  Launch(server);
  EXPECT_EQ(FilesIn(folder() / "cache"), 0);
  EXPECT_EQ(Must(client.GetModel(job)).job, job);
}

TEST_F(Servers, AFewKillsAStallAndACrashLoseNothing) {
  Try({.jobs = 100, .clients = 8, .kills = 5}, 1);
}

// Run it with --gtest_also_run_disabled_tests. --gtest_random_seed picks the kills.
TEST_F(Servers, DISABLED_FiftyKillsFiveStallsAndFiveCrashesLoseNoneOfAThousandJobs) {
  Try({.seed = unsigned(testing::UnitTest::GetInstance()->random_seed())}, 5);
}

}  // namespace
}  // namespace nadir
