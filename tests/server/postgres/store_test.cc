// The store's contract on PostgreSQL, and what only that has.
#include <absl/time/clock.h>
#include <libpq-fe.h>

#include <future>
#include <latch>
#include <random>

#include "server/jobs/job_queue.h"
#include "server/postgres/chunks.h"
#include "tests/server/postgres/fixture.h"
#include "tests/server/store/contract.h"

namespace nadir {
namespace {

using enum absl::StatusCode;

constexpr absl::Duration kHour = absl::Hours(1);
constexpr absl::Duration kOften = absl::Milliseconds(10);

INSTANTIATE_TEST_SUITE_P(Postgres, StoreContract,
                         testing::Values([](const std::filesystem::path& folder) {
                           return OpenAsNewServer(folder, {});
                         }),
                         [](const auto&) { return "Socket"; });

std::string Noise(size_t bytes) {
  std::mt19937 random(bytes);
  std::string noise(bytes, 0);
  for (char& byte : noise) byte = static_cast<char>(random());
  return noise;
}

Item WriteItem(const OpenedStore& server, const std::string& name, const std::string& content) {
  ItemWriter writer(server.shelf->Path(name));
  EXPECT_TRUE(writer.Write(content).ok());
  return Must(writer.Finish());
}

// The job and its dataset are both called `id`.
absl::Status AddJob(const OpenedStore& server, const std::string& id, const std::string& data) {
  StagedDataset staged(*server.shelf);
  EXPECT_TRUE(staged.Set(WriteItem(server, DatasetName(id), data)).ok());
  v1::Dataset info;
  info.set_id(id);
  info.set_temporary(true);
  JobRecord record;
  record.mutable_job()->set_id(id);
  record.mutable_job()->set_dataset(id);
  record.set_identity(id);
  Enter(record, v1::JOB_STATE_QUEUED);
  const NewDataset own{info, &staged};
  return server.store->AddJob(record, "", &own).status();
}

std::string DataOf(const OpenedStore& server, const std::string& id) {
  return std::string(Must(server.shelf->Open(Must(server.store->GetItem(DatasetName(id))))).bytes);
}

bool Claims(const OpenedStore& server, absl::Duration lease) {
  return Must(server.store->ClaimJob({}, lease, [](JobRecord&) {})).has_value();
}

class PostgresStore : public PostgresFixture {
 protected:
  OpenedStore Open(const PostgresOptions& options = {}) const {
    return OpenAsNewServer(folder(), options);
  }
  absl::Status TryOpen() const {
    return OpenPostgresStore(Must(PostgresTarget::Parse(url())), folder()).status();
  }
};

TEST(PostgresUrl, NoErrorQuotesAPassword) {
  for (const char* url :
       {"postgresql://ann:se@cret@/db", "postgresql://ann:se/cret@/db", "postgres://ann:cret%@/db",
        "postgresql://ann:se?cret@/db", "postgresql:///db?password=se&cret", "mysql://ann:cret@/db",
        "postgresql://?password=se@cret"}) {
    const absl::Status status = PostgresTarget::Parse(url).status();
    EXPECT_TRUE(IsError(status, kInvalidArgument, "percent-encode")) << url;
    EXPECT_EQ(status.ToString().find("cret"), std::string::npos) << url;
  }
  EXPECT_EQ(Must(PostgresTarget::Parse("postgres://ann:se%40c:ret@/db")).settings["password"],
            "se@c:ret");
}

TEST_F(PostgresStore, ServersThatStartTogetherCreateItOnce) {
  constexpr int kServers = 8;
  url();
  std::latch ready(kServers);
  std::vector<std::future<absl::Status>> starts(kServers);
  for (auto& start : starts) {
    start = std::async(std::launch::async, [&] {
      ready.arrive_and_wait();
      return TryOpen();
    });
  }
  for (auto& start : starts) EXPECT_EQ(start.get(), absl::OkStatus());
  EXPECT_EQ(Count("nadir.format WHERE version = 2"), 1);
}

TEST_F(PostgresStore, OneOfALaterReleaseIsRefusedEvenOnReconnecting) {
  const OpenedStore old = Open();
  Execute(
      "UPDATE nadir.format SET version = version + 1; SELECT pg_terminate_backend(pid, 60000) "
      "FROM pg_stat_activity WHERE usename = 'nadir' AND datname = current_database()");
  EXPECT_TRUE(IsError(TryOpen(), kFailedPrecondition, "upgrade Nadir"));
  EXPECT_TRUE(IsError(AddJob(old, "a", "data"), kFailedPrecondition, "upgrade Nadir"));
}

TEST_F(PostgresStore, OtherPeoplesTablesAreLeftAlone) {
  Execute(
      "CREATE TABLE public.jobs AS SELECT 1; CREATE SCHEMA nadir AUTHORIZATION nadir; "
      "CREATE TABLE nadir.items AS SELECT 1");
  EXPECT_TRUE(IsError(TryOpen(), kFailedPrecondition, "schema nadir"));
  EXPECT_EQ(Count("pg_tables WHERE schemaname = 'nadir'"), 1);
  Execute("DROP TABLE nadir.items");
  EXPECT_TRUE(AddJob(Open(), "a", "data").ok());
  EXPECT_EQ(Count("public.jobs"), 1);
}

TEST_F(PostgresStore, FilesReachOthersWholeAndLeaveEveryDiskWhenDeleted) {
  const OpenedStore first = Open({.upkeep = kOften});
  const OpenedStore second = Open({.upkeep = kOften});
  for (const size_t bytes : {ItemWriter::kSmallBytes + 1, int64_t{2} << 20, int64_t{2'500'001}}) {
    const std::string id = std::to_string(bytes);
    ASSERT_TRUE(AddJob(first, id, Noise(bytes)).ok());
    EXPECT_TRUE(DataOf(second, id) == Noise(bytes));
    EXPECT_EQ(FilesIn(folder()), 2);
    Must(first.store->UpdateJob("", id, RequestCancel));
    ASSERT_TRUE(first.store->DeleteJob("", id).ok());
    EXPECT_TRUE(Eventually([&] { return FilesIn(folder()) + Count("nadir.files") == 0; }));
    EXPECT_EQ(Count("nadir.chunks"), 0);
  }
}

TEST_F(PostgresStore, TheCacheKeepsWhatIsPinnedAndElseWhatWasLastUsed) {
  const OpenedStore server = Open({.cache_bytes = 250'000});
  const auto has = [&](const char* id) { return exists(server.shelf->Path(DatasetName(id))); };
  const std::string data = Noise(100'000);
  ASSERT_TRUE(AddJob(server, "a", data).ok() && AddJob(server, "b", data).ok());
  DataOf(server, "a");
  ASSERT_TRUE(AddJob(server, "c", data).ok());
  EXPECT_TRUE(has("a") && !has("b") && has("c"));
  Shelf::Pin pin = Must(server.shelf->Fetch(Must(server.store->GetItem(DatasetName("b")))));
  ASSERT_TRUE(AddJob(server, "huge", Noise(400'000)).ok());
  EXPECT_TRUE(DataOf(server, "huge") == Noise(400'000));
  EXPECT_TRUE(has("b") && FilesIn(folder()) == 1);
  EXPECT_TRUE(DataOf(server, "a") == data);
}

TEST_F(PostgresStore, ABrokenCacheIsNamedAndLeavesTheDataToOthers) {
  ASSERT_TRUE(AddJob(Open(), "a", Noise(100'000)).ok());
  const OpenedStore broken = Open();
  remove_all(broken.shelf->folder());
  const Item item = Must(broken.store->GetItem(DatasetName("a")));
  EXPECT_TRUE(IsError(broken.shelf->Fetch(item).status(), kUnavailable, "--cache"));
  EXPECT_TRUE(DataOf(Open(), "a") == Noise(100'000));
}

TEST_F(PostgresStore, AHalfWrittenFileIsResumedOrSwept) {
  const OpenedStore server = Open({.upkeep = kHour});
  PostgresPool pool(Must(PostgresTarget::Parse(url())), {});
  const std::string data = Noise(3'000'000);
  for (const char* id : {"resumed", "abandoned"}) {
    ASSERT_TRUE(PutFile(pool, DatasetName(id), std::string_view(data).substr(0, 1'500'000)).ok());
  }
  EXPECT_FALSE(Must(SweepFiles(pool, kHour)));
  ASSERT_TRUE(AddJob(server, "resumed", data).ok());
  while (Must(SweepFiles(pool, absl::ZeroDuration()))) continue;
  EXPECT_EQ(Count("nadir.files"), 1);
  EXPECT_EQ(Count("nadir.chunks"), 4);
  EXPECT_TRUE(DataOf(Open(), "resumed") == data);
}

TEST_F(PostgresStore, AFileThatWasSweptWhileItsServerStalledIsSentAgain) {
  const OpenedStore server = Open({.upkeep = kHour});
  PostgresPool pool(Must(PostgresTarget::Parse(url())), {});
  ASSERT_TRUE(AddJob(server, "a", "data").ok() && Claims(server, kHour));
  const Item model = WriteItem(server, "m.stored-model", Noise(100'000));
  bool stalls = true;
  const auto finish = [&](JobRecord& record) {
    while (stalls && Must(SweepFiles(pool, absl::ZeroDuration()))) continue;
    Settle(record, {v1::Summary(), {}, model});
  };
  EXPECT_TRUE(IsError(server.store->UpdateAttempt({"a", 1}, {}, finish, &model).status(),
                      kUnavailable, "send it again"));
  stalls = false;
  Must(server.store->UpdateAttempt({"a", 1}, {}, finish, &model));
  EXPECT_TRUE(Must(Open().shelf->Open(model)).bytes == Noise(100'000));
}

TEST_F(PostgresStore, ACommitInDoubtIsNeitherLostNorDoubled) {
  const OpenedStore server = Open();
  Execute(
      "CREATE FUNCTION nadir.hang() RETURNS trigger LANGUAGE plpgsql AS "
      "'BEGIN SET LOCAL synchronous_commit = on; RETURN NULL; END'; "
      "CREATE TRIGGER hang AFTER INSERT ON nadir.jobs EXECUTE FUNCTION nadir.hang()");
  auto added = std::async(std::launch::async, [&] { return AddJob(server, "a", Noise(100'000)); });
  ASSERT_TRUE(Eventually([&] {
    return Count(
               "pg_stat_activity WHERE CASE WHEN wait_event = 'SyncRep' THEN "
               "pg_terminate_backend(pid) END") > 0;
  }));
  EXPECT_TRUE(IsError(added.get(), kUnavailable));
  EXPECT_TRUE(AddJob(Open(), "a", Noise(100'000)).ok());
  EXPECT_EQ(Must(server.store->GetTotalUsage()), (Usage{.bytes = 100'000, .queued = 1}));
  EXPECT_TRUE(DataOf(Open(), "a") == Noise(100'000));
}

TEST_F(PostgresStore, AServerStalledInATransactionBlocksNobodyAndWritesNothing) {
  const OpenedStore stalled = Open({.pool = {.stall_limit = absl::Milliseconds(200)}});
  const OpenedStore other = Open({.upkeep = kHour});
  ASSERT_TRUE(AddJob(other, "a", "data").ok() && Claims(other, absl::ZeroDuration()));
  const auto finish = [&](JobRecord& record) {
    const auto put_back = [](JobRecord& lost) { Enter(lost, v1::JOB_STATE_QUEUED); };
    EXPECT_TRUE(Eventually([&] {
      return !Must(other.store->Recover(JobStore::Attempts::kExpired, put_back)).empty();
    }));
    EXPECT_TRUE(Claims(other, kHour));
    Enter(record, v1::JOB_STATE_FAILED);
  };
  EXPECT_TRUE(IsError(stalled.store->UpdateAttempt({"a", 1}, {}, finish).status(), kAborted));
  EXPECT_EQ(Must(other.store->GetTotalUsage()).running, 1);
}

TEST_F(PostgresStore, NorDoesOneStalledInTheMiddleOfAnAnswer) {
  const OpenedStore server = Open({.pool = {.stall_limit = absl::Seconds(1)}, .upkeep = kOften});
  ASSERT_TRUE(AddJob(server, "a", "data").ok());
  const std::unique_ptr<PGconn, decltype(&PQfinish)> stalled(
      PQconnectdb((url() + "&application_name=nadir-server").c_str()), PQfinish);
  PQclear(PQexec(stalled.get(), "BEGIN; SELECT 1 FROM nadir.jobs FOR UPDATE"));
  ASSERT_EQ(PQsendQuery(stalled.get(), "SELECT repeat('x', 10000000)"), 1);
  EXPECT_TRUE(Eventually([&] { return Claims(server, kHour); }));
}

// The rows that PostgreSQL reads, whether it planned before or after the table grew.
TEST_F(PostgresStore, PollingReadsNoFinishedJobs) {
  const auto poll = [](const OpenedStore& server) {
    for (int k = 0; k < 10; ++k) {
      Must(server.store->Recover(JobStore::Attempts::kExpired, [](JobRecord&) {}));
      Must(server.store->ListTasks("a"));
      Must(server.store->Expire(kHour));
      for (const ClaimRequest& request : {ClaimRequest(), {.overdue = kHour}, {.task = true}})
        Must(server.store->ClaimJob(request, kHour, [](JobRecord&) {}));
    }
  };
  {
    const OpenedStore early = Open();
    poll(early);
    Execute(
        "INSERT INTO nadir.jobs SELECT k, int8send(k), '', int8send(k), '', int8send(k), 0, 0, 3, "
        "nadir.now_ms(), '' FROM generate_series(1, 5000) AS k");
    poll(early);
    Execute("ANALYZE nadir.jobs");
    poll(Open());
  }
  ASSERT_TRUE(Eventually([&] {  // A session reports its counts as it ends.
    return Count("pg_stat_activity WHERE usename = 'nadir' AND datname = current_database()") == 0;
  }));
  EXPECT_EQ(Count("pg_stat_user_tables WHERE relname = 'jobs' AND idx_scan >= 180 AND "
                  "seq_tup_read + idx_tup_fetch < 5000"),
            1);
}

TEST_F(PostgresStore, AfterAnOutageServersReconnectAndKeepTheirJobs) {
  const OpenedStore first = Open();
  const OpenedStore second = Open();
  JobQueue queue(*second.store, {.shared = true, .lease = kHour, .beat = kHour});
  ASSERT_TRUE(AddJob(first, "a", Noise(100'000)).ok() && Claims(first, absl::ZeroDuration()));
  CrashPostgres();
  EXPECT_TRUE(IsError(first.store->GetAnyJob("a").status(), kUnavailable, "out of reach"));
  EXPECT_TRUE(IsError(AddJob(first, "b", "data"), kUnavailable));
  queue.Beat();
  StartPostgres();
  queue.Beat();
  EXPECT_TRUE(first.store->UpdateAttempt({"a", 1}, kHour, [](JobRecord&) {}).ok());
  EXPECT_TRUE(DataOf(second, "a") == Noise(100'000));
}

}  // namespace
}  // namespace nadir
