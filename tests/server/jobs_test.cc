// Jobs and datasets, through the client library and a real server process.
#include <cmath>
#include <set>
#include <thread>

#include "server/jobs/fingerprint.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;

class Jobs : public ServerFixture {
 protected:
  void SetUp() override { Start(); }
};

std::vector<Dataset> EveryKindOfData() {
  Dataset dense{.rows = 300'001, .response = "y"};  // Its arrays end within chunks.
  dense.matrix = DenseMatrix{3, true, dense.Own(std::vector<float>(900'003, 0.1F))};
  dense.columns = {{"y", Values(dense.Own(std::vector<double>(300'001, 2)))}};
  Dataset sparse{.rows = 3};
  sparse.matrix = SparseMatrix{5, sparse.Own<int64_t>({0, 2, 2, 3}), sparse.Own<int32_t>({0, 4, 1}),
                               sparse.Own<double>({1, 2, 3}), 0};
  Dataset empty{.rows = 1};
  empty.matrix = SparseMatrix{.columns = 5, .row_starts = empty.Own<int64_t>({0, 0})};
  empty.columns = {{"y", Values(empty.Own<float>({7}))}};
  Dataset genotypes{.rows = 5};  // Its schema alone is over gRPC's default limit.
  genotypes.matrix =
      GenotypeMatrix{300'000, genotypes.Own(std::vector<uint8_t>(600'000, 0x1B)),
                     genotypes.Own(std::vector<std::string>(300'000, "rs1234567890")),
                     genotypes.Own(std::vector<std::string>(300'000, "A/G"))};
  Dataset table{.rows = 3};
  table.columns = {
      {"site", Text{table.Own<int32_t>({1, -1, 0}), table.Own<std::string>({"é", "b"})}},
      {"age", Values(table.Own<double>({1, NAN, 3}))}};
  return {dense, sparse, empty, genotypes, table};
}

TEST_F(Jobs, EveryKindOfDataReachesTheWorkerUnchanged) {
  for (const Dataset& dataset : EveryKindOfData()) {
    const Model model = Must(client().Solve(FakeSpec("quick"), dataset));
    EXPECT_EQ(model.summary.notes[kDataHashNote], Fingerprint(dataset));
    EXPECT_EQ(Must(client().Upload(dataset)).sha256, Fingerprint(dataset));
  }
}

TEST_F(Jobs, StoredDataKeepsItsWidth) {
  const std::vector<Dataset> kinds = EveryKindOfData();
  EXPECT_EQ(Must(client().Upload(kinds[0])).bytes, 300'001 * (3 * 4 + 8));
  const DatasetInfo genotypes = Must(client().Upload(kinds[3]));
  EXPECT_EQ(genotypes.bytes, 600'000);
  EXPECT_EQ(genotypes.kind, InputKind::kGenotypes);
}

TEST_F(Jobs, ABadRequestIsRefusedAtSubmissionAndLeavesNothing) {
  Spec spec = FakeSpec("quick");
  spec.solver.tol = -1;
  const auto submit = [&](const Spec& bad, const SubmitOptions& options = {}) {
    return client().Submit(bad, Ramp(500'000), options).status();
  };
  EXPECT_TRUE(IsError(submit(spec), kInvalidArgument, "spec.solver.tol: "));
  EXPECT_TRUE(IsError(submit({.problem = "lassoo"}), kInvalidArgument, "spec.problem: "));
  EXPECT_TRUE(IsError(submit(FakeSpec("refused")), kInvalidArgument, "spec.data.target: "));
  EXPECT_TRUE(IsError(submit(FakeSpec("caf\xE9")), kInvalidArgument, "not UTF-8"));
  EXPECT_TRUE(IsError(submit(FakeSpec("quick"), {.key = std::string(2000, 'k')}), kInvalidArgument,
                      "key: "));
  EXPECT_TRUE(IsError(client().Submit(FakeSpec("quick"), "../nothing").status(), kNotFound));
  EXPECT_TRUE(IsError(client().Wait("nothing").status(), kNotFound, "no job 'nothing'"));
  EXPECT_TRUE(Must(client().ListJobs()).jobs.empty());
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(Jobs, AKeyGivesTheSameJobOnlyForTheSameRequest) {
  const Spec spec = FakeSpec("quick");
  const std::string job = Submit(spec, {.key = "k"});
  EXPECT_EQ(Submit(spec, {.key = "k"}), job);
  EXPECT_EQ(Must(client().Submit(spec, Must(client().Upload(Ramp())).id, {.key = "k"})).id, job);
  EXPECT_TRUE(IsError(client().Submit(spec, Ramp(4), {.key = "k"}).status(), kAlreadyExists, job));
  EXPECT_TRUE(IsError(client().Submit(Gated(), Ramp(), {.key = "k"}).status(), kAlreadyExists));
  EXPECT_TRUE(
      IsError(client().Submit(spec, Ramp(), {.key = "k", .priority = 1}).status(), kAlreadyExists));
  Must(client().Wait(job));
  EXPECT_EQ(StoredFiles(), 3);  // The upload, and the job's data and model.
  ASSERT_TRUE(client().Delete(job).ok());
  EXPECT_NE(Must(client().Submit(spec, Ramp(4), {.key = "k"})).id, job);
}

TEST_F(Jobs, RacingSubmissionsOfOneKeyMakeOneJob) {
  std::vector<std::string> ids(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(ids.size());
    for (std::string& id : ids) threads.emplace_back([&] { id = Submit(Gated(), {.key = "k"}); });
  }
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 1);
  EXPECT_EQ(StoredFiles(), 1);
}

TEST_F(Jobs, HigherPriorityRunsFirstAndEqualsInOrder) {
  AwaitProgress(Submit(Gated()));
  std::vector<std::string> jobs;
  for (const int priority : {0, -1, 5, 0}) jobs.push_back(Submit(Gated(), {.priority = priority}));
  OpenGate();
  const auto started = [&](int k) { return Must(client().Wait(jobs[k])).started; };
  EXPECT_LT(started(2), started(0));
  EXPECT_LT(started(0), started(3));
  EXPECT_LT(started(3), started(1));
}

TEST_F(Jobs, PagesNeitherRepeatNorSkipWhileJobsComeAndGo) {
  std::vector<std::string> newest_first;
  for (int k = 0; k < 7; ++k) newest_first.insert(newest_first.begin(), Submit(FakeSpec("quick")));
  std::vector<std::string> listed;
  JobPage page;
  do {
    page = Must(client().ListJobs(page.next_page, 3));
    EXPECT_LE(page.jobs.size(), 3);
    for (const Job& job : page.jobs) listed.push_back(job.id);
    Must(client().Wait(listed.back()));
    ASSERT_TRUE(client().Delete(listed.back()).ok());
    Submit(FakeSpec("quick"));
  } while (!page.next_page.empty());
  EXPECT_EQ(listed, newest_first);
  EXPECT_TRUE(IsError(client().ListJobs("junk").status(), kInvalidArgument, "page: "));
}

TEST_F(Jobs, APageOfHugeJobsStillArrives) {
  Spec spec = FakeSpec("deaf");
  spec.data.ignore = {std::string(900'000, 'x')};
  for (int k = 0; k < 6; ++k) Submit(spec);
  const JobPage page = Must(client().ListJobs());
  EXPECT_FALSE(page.jobs.empty());
  EXPECT_FALSE(page.next_page.empty());
}

TEST_F(Jobs, AJobsOwnDataGoesWithItAndAnUploadStays) {
  const DatasetInfo upload = Must(client().Upload(Ramp(), {.name = "ramp\xFF.csv"}));
  EXPECT_EQ(Must(client().Upload(Ramp(), {.name = "ramp\xFF.csv"})).id, upload.id);
  const std::vector<std::string> jobs = {Submit(Gated()),
                                         Must(client().Submit(Gated(), upload.id)).id};
  EXPECT_TRUE(IsError(client().Delete(jobs[0]), kFailedPrecondition));
  EXPECT_TRUE(IsError(client().DeleteDataset(upload.id), kFailedPrecondition, jobs[1]));
  EXPECT_TRUE(IsError(client().GetModel(jobs[1]).status(), kFailedPrecondition, "queued"));
  OpenGate();
  for (const std::string& job : jobs) {
    Must(client().Wait(job));
    EXPECT_EQ(Must(client().TakeModel(job)).job, job);
    EXPECT_TRUE(IsError(client().GetJob(job).status(), kNotFound));
  }
  EXPECT_EQ(Must(client().ListDatasets()).size(), 1);
  EXPECT_EQ(StoredFiles(), 1);
  EXPECT_TRUE(client().DeleteDataset(upload.id).ok());
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(Jobs, AModelOf600000CoefficientsArrivesAndStartsAnother) {
  const Model model = Must(client().Solve(FakeSpec("wide"), Ramp()));
  ASSERT_EQ(model.path.size(), 3);
  ASSERT_EQ(model.path[2].values.size(), kWideFeatures);
  EXPECT_EQ(model.path[2].values.back(), kWideFeatures);
  const Job warm = Must(client().Wait(Submit(FakeSpec("quick"), {.warm_start = &model})));
  EXPECT_EQ(warm.summary.value_or(Summary()).notes.at(kWarmStartNote), "1 fit at 2");
}

TEST_F(Jobs, ManyPredictionsArriveInOrder) {
  const std::string job = Must(client().Solve(FakeSpec("quick"), Ramp())).job;
  constexpr int64_t kRows = 700'000;
  const Dataset table = Must(client().Predict(job, Ramp(kRows))).table;
  ASSERT_EQ(table.rows, kRows);
  int64_t wrong = 0;
  for (int64_t row = 0; row < kRows; ++row) {
    wrong += At(std::get<Values>(table.columns[0].cells), row) != static_cast<double>(row) + 2.5;
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(StoredFiles(), 2);
  const std::string stored = Must(client().Upload(Ramp(5))).id;
  EXPECT_EQ(Must(client().Predict(job, stored)).table.rows, 5);
  EXPECT_TRUE(IsError(client().Predict(job, stored, {.lambda = 9}).status(), kInvalidArgument));
}

TEST_F(Jobs, WatchingResumesAfterAnEventAndEndsWithTheSummary) {
  const std::string job = Submit(Gated());
  const int64_t seen = AwaitProgress(job, AwaitProgress(job).sequence).sequence;
  EXPECT_EQ(Must(client().GetJob(job)).state, JobState::kRunning);  // Its watchers have left.
  OpenGate();
  std::vector<JobEvent> events;
  const auto keep = [&](const JobEvent& event) { events.push_back(event); };
  Must(client().Watch(job, keep, seen));
  ASSERT_FALSE(events.empty());
  EXPECT_EQ(events.front().sequence, seen + 1);
  EXPECT_EQ(events.back().state, JobState::kSucceeded);
  EXPECT_EQ(events.back().progress.objective, 0.25);

  const int64_t last = events.back().sequence;
  events.clear();
  EXPECT_EQ(Must(client().Watch(job, keep, last)).state, JobState::kSucceeded);
  EXPECT_TRUE(events.empty());
  Must(client().Watch(job, keep));
  EXPECT_EQ(std::ssize(events), last);
  EXPECT_EQ(events.front().state, JobState::kQueued);
}

using Cores = ServerFixture;

TEST_F(Cores, AreSharedAmongRunningJobsAndGivenBack) {
  Start(2);
  const auto await_share = [&](const std::string& job, double cores, int64_t after) {
    const auto has_share = [&](const JobEvent& event) { return event.progress.objective == cores; };
    return AwaitEvent(job, has_share, after).sequence;
  };
  const std::string first = Submit(Gated());
  int64_t sequence = await_share(first, 6, 0);
  const std::string second = Submit(Gated());
  EXPECT_EQ(AwaitProgress(second).progress.objective, 3);
  sequence = await_share(first, 3, sequence);
  Must(client().Cancel(second));
  await_share(first, 6, sequence);
}

}  // namespace
}  // namespace nadir
