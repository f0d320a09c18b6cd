// Admission by memory, and the order in which jobs start.
#include <algorithm>

#include "proto/translate.h"
#include "server/jobs/scheduler.h"
#include "server/store/memory_shelf.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;

TEST(Admission, SmallWorkPassesLargeWorkButCannotStarveIt) {
  int wakes = 0;
  Admission admission(4, 100, [&] { ++wakes; });
  auto earlier = admission.AdmitNext(50, 4);
  EXPECT_EQ(admission.AdmitNext(80, 4), nullptr);
  EXPECT_EQ(admission.RoomForPassing(), 50);
  auto passing = admission.AdmitPassing(30, 1);
  EXPECT_EQ(earlier->cores(), 3);
  EXPECT_EQ(passing->cores(), 1);
  earlier.reset();
  EXPECT_EQ(wakes, 1);
  EXPECT_EQ(admission.AdmitNext(80, 4), nullptr);
  EXPECT_EQ(admission.AdmitPassing(1, 1), nullptr);
  EXPECT_TRUE(
      IsError(admission.Enter(1, [] { return absl::CancelledError(); }).status(), kCancelled));
  passing.reset();
  EXPECT_EQ(admission.RoomForPassing(), 20);
  auto large = admission.AdmitNext(80, 4);
  EXPECT_EQ(admission.used(), 80);

  const auto free_it = [&] {
    large.reset();
    return absl::OkStatus();
  };
  const auto huge = Must(admission.Enter(500, free_it));
  EXPECT_EQ(admission.used(), 100);
}

// A scheduler in this process, with jobs whose memory the test states.
class Scheduling : public ServerFixture {
 protected:
  std::string Add(const Spec& spec, int64_t memory, int priority = 0) {
    StagedDataset staged(shelf_);
    shelf_.PutDataset(staged, Ramp());
    v1::Dataset info;
    info.set_id(staged.id());
    JobRecord record;
    record.set_identity(staged.id());
    record.set_memory(memory);
    v1::Job& job = *record.mutable_job();
    job.set_id(staged.id());
    job.set_dataset(staged.id());
    job.set_priority(priority);
    *job.mutable_spec() = ToProto(spec);
    const NewDataset own{info, &staged};
    return Must(queue_.Add(record, "", &own)).job().id();
  }
  void Schedule(Scheduler::Options options) {
    options.run.drain = {};
    scheduler_ = std::make_unique<Scheduler>(*store_, shelf_, queue_, options);
    scheduler_->Start([&] { return MakeThreadWorker(FakeSolver(), shelf_); });
  }
  v1::Job Get(const std::string& id) { return Must(store_->GetJob("", id)).job(); }
  v1::Job Wait(const std::string& id) {
    EXPECT_TRUE(Eventually([&] { return Get(id).has_finished(); }));
    return Get(id);
  }

  MemoryShelf shelf_;
  std::unique_ptr<JobStore> store_ = Must(OpenSqliteStore(":memory:", shelf_));
  JobQueue queue_{*store_};
  std::unique_ptr<Scheduler> scheduler_;
};

TEST_F(Scheduling, AJobWaitsForMemoryWhileSmallOnesPassIt) {
  Schedule({.workers = 3, .memory = 100});
  const std::string running = Add(Gated(), 60, 9);
  const std::string large = Add(FakeSpec("quick"), 60, 5);
  const std::string too_large = Add(FakeSpec("quick"), 500);
  for (int k = 0; k < 5; ++k) Wait(Add(FakeSpec("quick"), 40));
  EXPECT_EQ(Get(large).state(), v1::JOB_STATE_QUEUED);
  EXPECT_EQ(std::ranges::count(scheduler_->Workers(), running, &WorkerStatus::job), 1);
  OpenGate();
  EXPECT_EQ(Wait(large).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(Wait(too_large).state(), v1::JOB_STATE_SUCCEEDED);
}

TEST_F(Scheduling, EveryFourthStartGoesToAnOverdueJob) {
  std::vector<std::string> jobs;
  for (const int priority : {-9, -9, 1, 1, 1, 1, 1, 1, 1}) {
    jobs.push_back(Add(FakeSpec("quick"), 1, priority));
  }
  Schedule({.overdue = absl::ZeroDuration()});
  absl::Time last = absl::InfinitePast();
  for (const int k : {2, 3, 4, 0, 5, 6, 7, 1, 8}) {
    const absl::Time started = FromProto(Wait(jobs[k]).started());
    EXPECT_GT(started, std::exchange(last, started)) << k;
  }
}

}  // namespace
}  // namespace nadir
