// The store's contract on SQLite, and what only that has.
#include <thread>

#include "core/types/status.h"
#include "server/store/sqlite_database.h"
#include "tests/server/store/contract.h"

namespace nadir {
namespace {

OpenedStore OpenSqlite(const std::filesystem::path& folder) {
  auto shelf = std::make_unique<FolderShelf>(folder);
  std::unique_ptr<JobStore> store = Must(OpenSqliteStore(folder / "jobs.sqlite", *shelf));
  return {std::move(shelf), std::move(store)};
}

INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract, testing::Values(OpenSqlite),
                         [](const auto&) { return "File"; });

using Upgrade = ServerFixture;

TEST_F(Upgrade, FromVersion1KeepsEveryJobAndCountsItsBytes) {
  std::filesystem::copy(NADIR_FIXTURES "/store-v1", store());
  OpenSqlite(store());
  const OpenedStore opened = OpenSqlite(store());
  ASSERT_TRUE(opened.shelf->Sweep(*opened.store).ok());
  EXPECT_EQ(StoredFiles(), 5);
  const v1::ListJobsResponse listed = Must(opened.store->ListJobs("", {}));
  ASSERT_EQ(listed.jobs_size(), 3);
  const JobRecord queued = Must(opened.store->GetJob("", listed.jobs(0).id()));
  Usage expected{Must(opened.store->GetItem(queued.warm_start())).bytes(), 1, 1, 1};
  for (const v1::Job& job : listed.jobs()) expected.bytes += int64_t(job.spec().ByteSizeLong());
  for (const auto& entry : std::filesystem::directory_iterator(store())) {
    if (IsItemName(entry.path().string())) expected.bytes += int64_t(entry.file_size());
  }
  EXPECT_EQ(Must(opened.store->GetUsage("")), expected);
  EXPECT_TRUE(opened.store->DeleteJob("", listed.jobs(2).id()).ok());
  EXPECT_EQ(StoredFiles(), 3);
}

using LostDatabase = ServerFixture;

TEST_F(LostDatabase, IsNotReplacedByOneThatWouldSweepAwayTheData) {
  std::filesystem::copy(NADIR_FIXTURES "/store-v1", store());
  const std::filesystem::path path = store() / "jobs.sqlite";
  std::filesystem::remove(path);
  FolderShelf shelf(store());
  for (int start = 0; start < 2; ++start) {  // The first leaves an empty file.
    EXPECT_TRUE(IsError(OpenSqliteStore(path, shelf).status(),
                        absl::StatusCode::kFailedPrecondition, "restore it"));
  }
  std::filesystem::copy(NADIR_FIXTURES "/store-v1/jobs.sqlite", path,
                        std::filesystem::copy_options::overwrite_existing);
  EXPECT_EQ(Must(OpenSqlite(store()).store->ListJobs("", {})).jobs_size(), 3);
}

TEST(SqliteDatabase, AWriteThatFailsInAGroupUndoesOnlyItself) {
  constexpr int64_t kWriters = 24;
  std::unique_ptr<Sqlite> connection = Must(Sqlite::Open(":memory:"));
  ASSERT_TRUE(connection->Script("CREATE TABLE t (x BIGINT)").ok());
  SqliteDatabase database(std::move(connection), nullptr, std::nullopt);
  const auto write = [&](int64_t k) {
    const absl::Status status = database.Write(Database::Purpose::kNewWork, [&](Sql& sql) {
      if (k % 3 == 1) return Invalid("early");
      NADIR_RETURN_IF_ERROR(sql.Run("INSERT INTO t VALUES ($1)", {int64_t{1} << k}));
      std::this_thread::sleep_for(std::chrono::milliseconds(1));  // So that a line forms.
      return k % 3 == 2 ? Invalid("late") : absl::OkStatus();
    });
    EXPECT_EQ(status.message(), k % 3 == 0 ? "" : k % 3 == 1 ? "early" : "late");
  };
  std::vector<std::jthread> threads;
  for (int64_t k = 0; k < kWriters; ++k) threads.emplace_back(write, k);
  threads.clear();
  const auto check = [](Sql& sql) {
    EXPECT_EQ(Must(sql.Number("SELECT sum(x) FROM t", {})), 011111111);
    return absl::OkStatus();
  };
  EXPECT_TRUE(database.Read(check).ok());
}

}  // namespace
}  // namespace nadir
