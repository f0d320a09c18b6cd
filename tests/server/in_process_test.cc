// The embedded server, and the parts of the service that need no process.
#include <absl/time/clock.h>
#include <fmt/core.h>

#include "server/jobs/job_queue.h"
#include "server/local_server.h"
#include "server/store/memory_shelf.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;

int64_t OpenFiles() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

TEST(Embedded, SharesTheDataAndOpensNoFileOrPort) {
  const int64_t files = OpenFiles();
  const auto server = Must(StartLocalServer(FakeSolver()));
  const Dataset dataset = Ramp();
  const void* numbers = std::get<0>(std::get<DenseMatrix>(dataset.matrix).values).data();
  const Model model = Must(server->client().Solve(FakeSpec("quick"), dataset));
  EXPECT_EQ(model.summary.notes[kDataAddressNote], fmt::format("{}", numbers));
  EXPECT_EQ(OpenFiles(), files);
  EXPECT_EQ(Must(server->client().TakeModel(model.job)).path.size(), 3);
  EXPECT_EQ(dataset.owners[0].use_count(), 1);
}

TEST(Embedded, BadDataFailsTheJobAndABadSpecIsRefused) {
  const auto server = Must(StartLocalServer(FakeSolver()));
  const Client& client = server->client();
  const Job job = Must(client.Wait(Must(client.Submit(FakeSpec("refused"), Ramp())).id));
  EXPECT_TRUE(IsError(job.error, kInvalidArgument, "spec.data.target: "));
  EXPECT_TRUE(IsError(client.Submit({.problem = "none"}, Ramp()).status(), kInvalidArgument));
  Must(client.Submit(FakeSpec("quick"), Ramp(), {.key = "k"}));
  EXPECT_TRUE(
      IsError(client.Submit(FakeSpec("quick"), Ramp(4), {.key = "k"}).status(), kAlreadyExists));
}

TEST(Embedded, CancelsAndEndsWithAJobRunning) {
  const auto server = Must(StartLocalServer(FakeSolver()));
  const Client& client = server->client();
  const std::string job = Must(client.Submit(FakeSpec("slow-to-end"), Ramp())).id;
  const auto cancel = [&](const JobEvent& event) {
    if (event.progress.stage == "gated") Must(client.Cancel(job));
  };
  EXPECT_EQ(Must(client.Watch(job, cancel)).state, JobState::kCancelled);
  EXPECT_EQ(Must(client.GetModel(job)).summary.status, SolveStatus::kCancelled);

  const std::string endless = Must(client.Submit(FakeSpec("gated"), Ramp())).id;
  EXPECT_TRUE(IsError(client.Wait(endless, {absl::Now() + absl::Milliseconds(50)}).status(),
                      kDeadlineExceeded));
}

TEST(Embedded, ACallerWhoGaveUpLeavesNoJobAndNoDataset) {
  const auto server = Must(StartLocalServer(FakeSolver()));
  const Client& client = server->client();
  const CallOptions late{.deadline = absl::InfinitePast()};
  EXPECT_TRUE(
      IsError(client.Submit(FakeSpec("quick"), Ramp(), {}, late).status(), kDeadlineExceeded));
  EXPECT_TRUE(IsError(client.Upload(Ramp(), {}, late).status(), kDeadlineExceeded));
  EXPECT_TRUE(Must(client.ListJobs()).jobs.empty());
  EXPECT_TRUE(Must(client.ListDatasets()).empty());
}

TEST(Embedded, AStoppedSolveEndsItsJobBeforeTheCallerFreesTheData) {
  const auto server = Must(StartLocalServer(FakeSolver()));
  const Client& client = server->client();
  std::stop_source stop;
  const auto on_event = [&](const JobEvent& event) {
    if (event.progress.stage == "gated") stop.request_stop();
  };
  const absl::Status stopped =
      client.Solve(FakeSpec("gated"), Ramp(), on_event, {.stop = stop.get_token()}).status();
  const Job job = Must(client.ListJobs()).jobs.at(0);
  EXPECT_TRUE(IsError(stopped, kCancelled, job.id));
  EXPECT_EQ(job.state, JobState::kCancelled);
}

TEST(JobQueue, ALongRunIsThinnedAndItsNumbersAreNeverReused) {
  constexpr int kReports = 25'000;
  MemoryShelf shelf;
  const auto store = Must(OpenSqliteStore(":memory:", shelf));
  JobQueue queue(*store);
  StagedDataset staged(shelf);
  JobRecord record;
  record.mutable_job()->set_id("j");
  record.mutable_job()->set_dataset(staged.id());
  record.set_identity("j");
  v1::Dataset dataset;
  dataset.set_id(staged.id());
  const NewDataset own{dataset, &staged};
  Must(queue.Add(record, "", &own));
  const std::shared_ptr<Attempt> attempt = Must(queue.Claim({}));
  for (int k = 0; k < kReports; ++k) queue.AddProgress(*attempt, {});

  const Events events = attempt->feed->events();
  EXPECT_LE(events.size(), 128);
  EXPECT_EQ(events[0].state(), v1::JOB_STATE_QUEUED);
  EXPECT_EQ(events[1].sequence(), 2);
  EXPECT_EQ(events.rbegin()->sequence(), 2 + kReports);
  EXPECT_EQ(events.rbegin()[30].sequence(), 2 + kReports - 30);

  JobQueue restarted(*store);
  ASSERT_TRUE(restarted.Recover().ok());
  EXPECT_GT(Must(restarted.Watch("", "j"))->last_sequence(), 2 + kReports);
}

}  // namespace
}  // namespace nadir
