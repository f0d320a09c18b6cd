// Opening a store's SQLite file: its mark, its format version, and the upgrade from version 1.
#include <filesystem>

#include "core/types/status.h"
#include "server/store/ledger.h"
#include "server/store/shelf.h"
#include "server/store/sqlite_database.h"

namespace nadir {
namespace {

constexpr int64_t kApplicationId = 1312900178;  // "NADR"

absl::Status CreateTables(Sqlite& sql) {
  return sql.Script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}",
                                StoreSchema("INTEGER PRIMARY KEY AUTOINCREMENT", "BLOB"),
                                kApplicationId, kStoreVersion));
}

// A file that is missing stays an error for whoever asks for it.
Item ShelvedItem(const std::filesystem::path& folder, const std::string& name) {
  std::error_code missing;
  const uintmax_t bytes = std::filesystem::file_size(folder / name, missing);
  return OuterItem(name, missing ? 0 : static_cast<int64_t>(bytes));
}

// Version 1 had no owners, and kept every dataset and model in a file beside the database.
absl::Status UpgradeVersion1(Sqlite& sql, const std::filesystem::path& folder) {
  NADIR_RETURN_IF_ERROR(sql.Script(
      "DROP INDEX jobs_in_turn; DROP INDEX jobs_by_dataset; DROP INDEX datasets_by_content;"
      "ALTER TABLE jobs RENAME TO old_jobs; ALTER TABLE datasets RENAME TO old_datasets"));
  NADIR_RETURN_IF_ERROR(CreateTables(sql));
  Ledger ledger(sql);
  const auto copy_dataset = [&](const Sql::Row& row) {
    v1::Dataset dataset;
    NADIR_RETURN_IF_ERROR(Parse(row.Bytes(0), dataset));
    return ledger.InsertDataset("", dataset, ShelvedItem(folder, DatasetName(dataset.id())));
  };
  const auto copy_job = [&](const Sql::Row& row) {
    JobRecord record;
    NADIR_RETURN_IF_ERROR(Parse(row.Bytes(0), record));
    if (record.job().has_summary()) {
      record.set_model(ModelName(record.job()));
      NADIR_RETURN_IF_ERROR(ledger.InsertItem("", ShelvedItem(folder, record.model())));
    }
    if (!row.Bytes(1).empty()) {
      record.set_warm_start(WarmStartName(record.job().id()));
      NADIR_RETURN_IF_ERROR(
          ledger.InsertItem("", InnerItem(record.warm_start(), std::string(row.Bytes(1)))));
    }
    return ledger.InsertJob(record);
  };
  // SQLite can write to one table while it reads another.
  NADIR_RETURN_IF_ERROR(
      sql.Each("SELECT record FROM old_datasets ORDER BY number", {}, copy_dataset));
  NADIR_RETURN_IF_ERROR(
      sql.Each("SELECT record, model FROM old_jobs LEFT JOIN warm_starts ON job = id "
               "ORDER BY number",
               {}, copy_job));
  NADIR_RETURN_IF_ERROR(ledger.Close());
  return sql.Script("DROP TABLE old_jobs; DROP TABLE old_datasets; DROP TABLE warm_starts");
}

// A new database would know none of the folder's items, and the sweep would delete them all.
absl::Status CheckNoItems(const std::filesystem::path& folder) {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    if (!IsItemName(entry.path().native())) continue;
    return absl::FailedPreconditionError(fmt::format(
        "is missing or empty, but its folder has stored data, such as {}; restore it together "
        "with any -wal file, or choose another folder",
        entry.path().filename().string()));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Sqlite>> OpenWriter(const std::filesystem::path& path) {
  NADIR_ASSIGN_OR_RETURN(std::unique_ptr<Sqlite> sql, Sqlite::Open(path));
  NADIR_ASSIGN_OR_RETURN(const auto id, sql->Number("PRAGMA application_id", {}));
  NADIR_ASSIGN_OR_RETURN(const auto version, sql->Number("PRAGMA user_version", {}));
  NADIR_ASSIGN_OR_RETURN(const auto table,
                         sql->Bytes("SELECT name FROM sqlite_schema LIMIT 1", {}));
  if (table && id != kApplicationId) {
    return absl::FailedPreconditionError("not a Nadir job store; choose another folder");
  }
  if (!table) NADIR_RETURN_IF_ERROR(CheckNoItems(path.parent_path()));
  NADIR_RETURN_IF_ERROR(CheckStoreVersion(version.value_or(0)));
  NADIR_RETURN_IF_ERROR(
      sql->Script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
                  "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864"));
  if (table && version == kStoreVersion) return sql;
  NADIR_RETURN_IF_ERROR(sql->Transaction(
      [&] { return table ? UpgradeVersion1(*sql, path.parent_path()) : CreateTables(*sql); }));
  return sql;
}

}  // namespace

absl::StatusOr<std::unique_ptr<JobStore>> OpenSqliteStore(const std::string& path, Shelf& shelf) {
  absl::StatusOr<std::unique_ptr<Sqlite>> writer = OpenWriter(path);
  std::unique_ptr<Sqlite> reader;
  std::optional<Reserve> reserve;
  if (path != ":memory:") {
    reserve.emplace(std::filesystem::path(path).replace_filename("nadir.reserve"));
    while (absl::IsResourceExhausted(writer.status()) && reserve->Spend())
      writer = OpenWriter(path);
    NADIR_RETURN_IF_ERROR(writer.status());
    NADIR_ASSIGN_OR_RETURN(reader, Sqlite::Open(path));
  }
  NADIR_RETURN_IF_ERROR(writer.status());
  return std::make_unique<JobStore>(
      std::make_unique<SqliteDatabase>(*std::move(writer), std::move(reader), std::move(reserve)),
      shelf);
}

}  // namespace nadir
