#include "tests/server/store/contract.h"

#include <absl/time/clock.h>

#include <atomic>
#include <set>
#include <thread>

#include "core/types/status.h"
#include "proto/wire.h"
#include "server/jobs/job_queue.h"

namespace nadir {

using enum absl::StatusCode;

StoreContract::StoreContract()
    : folder_(std::filesystem::temp_directory_path() / ("nadir-test-" + RandomId())) {
  std::filesystem::create_directory(folder_);
  opened_ = Open();
}

StoreContract::~StoreContract() {
  opened_.store.reset();
  opened_.shelf.reset();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

JobRecord StoreContract::NewJob(const std::string& owner, int priority, int64_t memory) {
  JobRecord record;
  record.mutable_job()->set_id(RandomId(kIdDigits));
  record.mutable_job()->set_priority(priority);
  record.set_identity(record.job().id());
  record.set_owner(owner);
  record.set_memory(memory);
  Enter(record, v1::JOB_STATE_QUEUED);
  return record;
}

Item StoreContract::Write(const std::string& name, int64_t bytes) const {
  ItemWriter writer(shelf().Path(name));
  EXPECT_TRUE(writer.Write(std::string(bytes, '\0')).ok());
  return Must(writer.Finish());
}

absl::StatusOr<JobRecord> StoreContract::Add(JobRecord record, const Quota& quota, int64_t bytes,
                                             const std::string& warm_start) const {
  if (!record.job().dataset().empty()) return store().AddJob(record, warm_start, nullptr, quota);
  StagedDataset staged(shelf());
  NADIR_RETURN_IF_ERROR(staged.Set(Write(staged.item().name(), bytes)));
  v1::Dataset info;
  info.set_id(staged.id());
  info.set_temporary(true);
  record.mutable_job()->set_dataset(staged.id());
  const NewDataset own{info, &staged};
  return store().AddJob(record, warm_start, &own, quota);
}

absl::StatusOr<v1::Dataset> StoreContract::Upload(const std::string& owner, int64_t bytes,
                                                  const Quota& quota) const {
  StagedDataset staged(shelf());
  NADIR_RETURN_IF_ERROR(staged.Set(Write(staged.item().name(), bytes)));
  v1::Dataset info;
  info.set_id(staged.id());
  info.set_sha256(std::to_string(bytes));
  return store().AddDataset(owner, {info, &staged}, quota);
}

Fence StoreContract::Start(const ClaimRequest& request, absl::Duration lease) const {
  const ClaimedJob claim =
      Must(store().ClaimJob(request, lease, [](JobRecord&) {})).value_or(ClaimedJob());
  return {claim.record.job().id(), claim.record.job().attempts()};
}

absl::Status StoreContract::Succeed(const Fence& fence, const Item& model) const {
  const auto end = [&](JobRecord& record) { Settle(record, {v1::Summary(), {}, model}); };
  return store().UpdateAttempt(fence, {}, end, &model).status();
}

std::vector<JobRecord> StoreContract::RecoverExpired() const {
  return Must(store().Recover(JobStore::Attempts::kExpired,
                              [](JobRecord& record) { Enter(record, v1::JOB_STATE_QUEUED); }));
}

namespace {

void InThreads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int k = 0; k < count; ++k) threads.emplace_back(body, k);
}

TEST_P(StoreContract, AnotherOwnersThingsLookLikeNone) {
  const std::string ann("ann\0'", 5);
  JobRecord keyed = NewJob(ann);
  const std::string job = AddId(keyed);
  const std::string dataset = Must(Upload(ann)).id();
  for (const std::string other : {"", "ann"}) {
    EXPECT_EQ(store().GetJob(other, job).status().message(), "there is no job '" + job + "'");
    EXPECT_TRUE(IsError(store().UpdateJob(other, job, RequestCancel).status(), kNotFound));
    EXPECT_TRUE(IsError(store().DeleteJob(other, job), kNotFound));
    EXPECT_TRUE(IsError(store().GetDataset(other, dataset).status(), kNotFound));
    EXPECT_TRUE(IsError(store().DeleteDataset(other, dataset), kNotFound));
    JobRecord borrower = NewJob(other);
    borrower.mutable_job()->set_dataset(dataset);
    EXPECT_TRUE(IsError(Add(borrower).status(), kNotFound));
    EXPECT_EQ(Must(store().ListJobs(other, {})).jobs_size(), 0);
    EXPECT_EQ(Must(store().ListDatasets(other, {})).datasets_size(), 0);
    EXPECT_EQ(Must(store().GetUsage(other)), Usage());
  }
  keyed.mutable_job()->set_id("second");
  EXPECT_EQ(AddId(keyed), job);
  EXPECT_EQ(Must(Upload(ann)).id(), dataset);
  keyed.set_owner("bob");
  EXPECT_EQ(AddId(keyed), "second");
  EXPECT_NE(Must(Upload("bob")).id(), dataset);
}

TEST_P(StoreContract, UsageFollowsEveryChangeAndEndsAtNothing) {
  JobRecord record = NewJob("ann");
  record.mutable_job()->mutable_spec()->set_problem("lasso");  // 7 bytes.
  const JobRecord job = Must(Add(record, {}, kLarge, "warm"));
  const Item data = Must(store().GetItem(DatasetName(job.job().dataset())));
  const std::string upload = Must(Upload("bob", 20)).id();
  EXPECT_EQ(Must(store().GetUsage("ann")), (Usage{.bytes = kLarge + 7 + 4, .queued = 1}));
  const Fence fence = Start();
  EXPECT_EQ(Must(store().GetTotalUsage()), (Usage{.bytes = kLarge + 7 + 4 + 20, .running = 1}));
  EXPECT_TRUE(IsError(store().DeleteJob("ann", fence.job), kFailedPrecondition, "running"));
  EXPECT_TRUE(IsError(store().DeleteDataset("ann", job.job().dataset()), kFailedPrecondition));
  const Item model = Write("m.stored-model", kLarge);
  ASSERT_TRUE(Succeed(fence, model).ok());
  EXPECT_EQ(Must(Open().store->GetUsage("ann")), (Usage{.bytes = 2 * kLarge + 7, .succeeded = 1}));
  EXPECT_TRUE(OnShelf(data) && OnShelf(model));
  EXPECT_TRUE(store().DeleteJob("ann", fence.job).ok());
  EXPECT_TRUE(store().DeleteDataset("bob", upload).ok());
  EXPECT_EQ(Must(store().GetTotalUsage()), Usage());
  EXPECT_FALSE(OnShelf(data) || OnShelf(model));
}

TEST_P(StoreContract, QuotasHoldAgainstRacesAndSpareRepeats) {
  const JobRecord first = NewJob();
  Must(Add(first));
  InThreads(8, [&](int) { Add(NewJob(), {.queued_jobs = 4}).status().IgnoreError(); });
  EXPECT_EQ(Must(store().GetUsage("")).queued, 4);
  EXPECT_TRUE(IsError(Add(NewJob(), {.queued_jobs = 4}).status(), kResourceExhausted, "queued"));
  EXPECT_TRUE(Add(first, {.queued_jobs = 4}).ok());
  InThreads(8, [&](int k) { Upload("bob", 30 + k, {.bytes = 75}).status().IgnoreError(); });
  EXPECT_EQ(Must(store().ListDatasets("bob", {})).datasets_size(), 2);
  EXPECT_TRUE(IsError(Add(NewJob("bob"), {.bytes = 75}, 20).status(), kResourceExhausted, "75"));
  EXPECT_TRUE(Add(NewJob("ann"), {.bytes = 75}, 75).ok());
}

TEST_P(StoreContract, ClaimsGoByPriorityAgeAndMemory) {
  const std::string old = AddId(NewJob("", -1));
  const std::string first = AddId(NewJob());
  const std::string second = AddId(NewJob());
  const std::string third = AddId(NewJob());
  const std::string large = AddId(NewJob("", 5, 100));
  EXPECT_EQ(Start({.admit = [](const JobRecord& next) { return next.memory() < 100; }}).job, "");
  EXPECT_EQ(Start({.most_memory = 99}).job, first);
  EXPECT_EQ(Start({.overdue = kLong}).job, large);
  EXPECT_EQ(Start({.overdue = absl::ZeroDuration()}).job, old);
  EXPECT_EQ(Start().job, second);
  EXPECT_EQ(Start().job, third);
  EXPECT_EQ(Start().job, "");
}

TEST_P(StoreContract, RacingServersClaimEachJobOnce) {
  constexpr int kJobs = 40;
  InThreads(4, [&](int) {
    for (int k = 0; k < kJobs / 4; ++k) AddId(NewJob());
  });
  const std::array<OpenedStore, 2> servers = {Open(), Open()};
  std::atomic<int> claims = 0;
  InThreads(6, [&](int k) {
    while (Must(servers[k % 2].store->ClaimJob({}, kLong, [](JobRecord&) {}))) ++claims;
  });
  EXPECT_EQ(claims, kJobs);
  EXPECT_EQ(Must(store().GetTotalUsage()).running, kJobs);
}

TEST_P(StoreContract, AnExpiredAttemptCannotOverwriteItsSuccessor) {
  AddId(NewJob());
  const Fence stalled = Start({}, absl::ZeroDuration());
  ASSERT_EQ(RecoverExpired().size(), 1);
  const Item late = Write("late.stored-model", kLarge);
  EXPECT_TRUE(IsError(Succeed(stalled, late), kAborted));

  const Fence next = Start({}, absl::ZeroDuration());
  EXPECT_EQ(next.attempt, 2);
  Must(store().UpdateAttempt(next, kLong, [](JobRecord&) {}));
  Must(store().UpdateJob("", next.job, [](JobRecord&) {}));
  EXPECT_TRUE(RecoverExpired().empty());
  EXPECT_TRUE(IsError(Succeed(stalled, late), kAborted));
  const Item model = Write("right.stored-model", kLarge);
  EXPECT_TRUE(Succeed(next, model).ok());
  EXPECT_TRUE(IsError(Succeed(next, late), kAborted));
  EXPECT_TRUE(store().Discard(late.name()).ok() && store().Discard(model.name()).ok());
  EXPECT_FALSE(OnShelf(late));
  EXPECT_EQ(Must(Open().shelf->Open(model)).bytes.size(), kLarge);
}

TEST_P(StoreContract, AnEndAndTheNextClaimAreOneCommit) {
  JobQueue queue(store());
  const std::array<std::string, 3> jobs = {AddId(NewJob()), AddId(NewJob()), AddId(NewJob())};
  const EndedAttempt ended{Must(queue.Claim({})), {v1::Summary(), {}, Write("m.stored-model", 1)}};
  EXPECT_EQ(Must(queue.Claim({}, &ended))->job().id(), jobs[1]);
  EXPECT_TRUE(IsError(queue.Claim({}, &ended).status(), kAborted));
  EXPECT_EQ(Must(store().GetTotalUsage()), (Usage{3 * 10 + 1, 1, 1, 1}));
}

TEST_P(StoreContract, ACheckpointReplacesTheLastAndReachesTheNextAttempt) {
  Must(Add(NewJob(), {}, 10, "warm"));
  const Fence fence = Start({}, absl::ZeroDuration());
  const std::array<Item, 2> items = {Write("1.stored-model", kLarge), Write("2.stored-model", 5)};
  for (const int k : {0, 1, 1}) {
    const auto name = [&](JobRecord& record) { record.set_checkpoint(items[k].name()); };
    Must(store().UpdateAttempt(fence, {}, name, &items[k]));
  }
  EXPECT_FALSE(OnShelf(items[0]));
  RecoverExpired();
  const ClaimedJob claim =
      Must(store().ClaimJob({}, kLong, [](JobRecord&) {})).value_or(ClaimedJob());
  EXPECT_EQ(claim.checkpoint.content(), std::string(5, '\0'));
  EXPECT_EQ(claim.warm_start.content(), "warm");
  EXPECT_EQ(claim.dataset.bytes(), 10);
  EXPECT_TRUE(Succeed({fence.job, 2}, Write("m.stored-model", 1)).ok());
  EXPECT_EQ(Must(store().GetUsage("")).bytes, 10 + 1);
}

TEST_P(StoreContract, TasksAreHiddenAndGoWithTheirJob) {
  AddId(NewJob("ann"));
  const Fence parent = Start();
  const std::string other = AddId(NewJob("bob", 9));
  const std::vector<JobRecord> tasks = {NewJob(), NewJob()};
  for (int repeat = 0; repeat < 2; ++repeat) ASSERT_TRUE(store().AddTasks(parent, tasks).ok());
  EXPECT_TRUE(IsError(store().AddTasks({parent.job, 7}, {NewJob()}), kAborted));
  EXPECT_EQ(Must(store().ListTasks(parent.job)).size(), 2);
  EXPECT_EQ(Must(store().ListJobs("ann", {})).jobs_size(), 1);
  EXPECT_TRUE(IsError(store().GetJob("ann", tasks[0].job().id()).status(), kNotFound));
  EXPECT_EQ(Must(store().GetUsage("ann")), (Usage{.bytes = 10, .running = 1}));

  const Item fold = Write("fold.stored-model", kLarge);
  EXPECT_TRUE(Succeed(Start({.task = true}), fold).ok());
  EXPECT_EQ(Start().job, other);
  EXPECT_EQ(Start().job, "");
  const Fence unfinished = Start({.task = true});
  EXPECT_EQ(unfinished.job, tasks[1].job().id());
  const JobRecord needless = NewJob();
  ASSERT_TRUE(store().AddTasks(parent, {needless}).ok());
  EXPECT_TRUE(IsError(store().DropTasks({parent.job, 7}, {unfinished.job}), kAborted));
  EXPECT_TRUE(store().DropTasks(parent, {needless.job().id(), other}).ok());
  EXPECT_EQ(Must(store().ListTasks(parent.job)).size(), 2);
  EXPECT_TRUE(store().GetJob("bob", other).ok());
  EXPECT_TRUE(Succeed(parent, Write("m.stored-model", 1)).ok());
  EXPECT_TRUE(IsError(Succeed(unfinished, Write("late.stored-model", 1)), kAborted));
  EXPECT_FALSE(OnShelf(fold));
  EXPECT_EQ(Must(store().GetUsage("ann")), (Usage{.bytes = 11, .succeeded = 1}));
}

TEST_P(StoreContract, ExpiryTakesNothingYoungLiveOrNeeded) {
  Must(store().UpdateJob("", AddId(NewJob()), RequestCancel));
  Must(Upload("", 1));
  JobRecord live = NewJob();
  live.mutable_job()->set_dataset(Must(Upload("", 2)).id());
  AddId(live);
  AddId(NewJob("", 1));
  Start();
  EXPECT_EQ(Must(store().Expire(kLong)), 0);
  while (Must(store().Expire(absl::ZeroDuration())) > 0) continue;
  EXPECT_EQ(Must(store().GetUsage("")), (Usage{.bytes = 2 + 10, .queued = 1, .running = 1}));
}

TEST_P(StoreContract, PagesCoverEveryJobOnce) {
  std::vector<std::string> newest_first;
  for (int k = 0; k < 5; ++k) newest_first.insert(newest_first.begin(), AddId(NewJob()));
  std::vector<std::string> listed;
  for (std::string page = std::to_string(kUnlimited); !page.empty();) {
    const v1::ListJobsResponse response = Must(store().ListJobs("", {std::stoll(page), 2}));
    for (const v1::Job& job : response.jobs()) listed.push_back(job.id());
    page = response.next_page();
  }
  EXPECT_EQ(listed, newest_first);
}

TEST_P(StoreContract, AnyServerWatchesCancelsAndRecoversAnyJob) {
  const OpenedStore second = Open();
  JobQueue runner(store(), {.shared = true, .lease = absl::ZeroDuration(), .beat = kLong});
  JobQueue other(*second.store, {.shared = true, .beat = kLong});
  const std::string job = AddId(NewJob());
  const std::shared_ptr<const Feed> feed = Must(other.Watch("", job));
  const std::shared_ptr<Attempt> stalled = Must(runner.Claim({}));
  runner.AddProgress(*stalled, {});
  other.Beat();
  EXPECT_EQ(feed->events().rbegin()->state(), v1::JOB_STATE_QUEUED);
  EXPECT_GT(feed->last_sequence(), stalled->feed->last_sequence());

  const std::shared_ptr<Attempt> attempt = Must(other.Claim({}));
  other.AddProgress(*attempt, {});
  other.Beat();
  runner.Beat();
  EXPECT_TRUE(stalled->lost);
  EXPECT_EQ(stalled->feed->last_sequence(), feed->last_sequence());
  EXPECT_TRUE(IsError(runner.Finish(*stalled, {absl::InternalError("late")}), kAborted));

  Must(runner.Cancel("", job));
  other.Beat();
  EXPECT_TRUE(feed->cancel_requested());
  EXPECT_TRUE(other.Finish(*attempt, {absl::CancelledError()}).ok());
  EXPECT_TRUE(store().DeleteJob("", job).ok());
  runner.Beat();
  EXPECT_TRUE(IsError(stalled->feed->status(), kNotFound));
}

}  // namespace
}  // namespace nadir
