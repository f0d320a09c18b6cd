#include "server/store/sqlite.h"

#include <sqlite3.h>

#include <vector>

#include "core/types/status.h"

namespace nadir {
namespace {

int Bind(sqlite3_stmt* statement, int position, int64_t number) {
  return sqlite3_bind_int64(statement, position, number);
}

int Bind(sqlite3_stmt* statement, int position, std::string_view bytes) {
  return sqlite3_bind_blob64(statement, position, bytes.data(), bytes.size(), SQLITE_STATIC);
}

}  // namespace

Sqlite::Sqlite(sqlite3* handle) : handle_(handle, sqlite3_close) {}

absl::StatusOr<Sqlite> Sqlite::Open(const std::string& path) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open(path.c_str(), &handle);
  Sqlite database(handle);
  NADIR_RETURN_IF_ERROR(database.Check(code));
  constexpr int kBusyMilliseconds = 5000;  // A backup may hold the file for a moment.
  sqlite3_busy_timeout(handle, kBusyMilliseconds);
  return database;
}

absl::Status Sqlite::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return absl::OkStatus();
  return {code == SQLITE_FULL ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          fmt::format("the job store failed: {}", sqlite3_errmsg(handle_.get()))};
}

absl::Status Sqlite::Script(const char* sql) {
  return Check(sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr));
}

absl::Status Sqlite::Each(const std::string& sql, Arguments arguments,
                          absl::FunctionRef<bool(Row)> on_row) {
  sqlite3_stmt* statement = nullptr;
  NADIR_RETURN_IF_ERROR(
      Check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr)));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int position = 0;
  for (const auto& argument : arguments) {
    const auto bind = [&](auto value) { return Bind(statement, ++position, value); };
    NADIR_RETURN_IF_ERROR(Check(std::visit(bind, argument)));
  }
  std::vector<std::string_view> row(sqlite3_column_count(statement));
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    for (int k = 0; k < std::ssize(row); ++k) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, k));
      row[k] = {bytes, static_cast<size_t>(sqlite3_column_bytes(statement, k))};
    }
    if (!on_row(row)) break;
  }
  return Check(code);
}

absl::Status Sqlite::Run(const std::string& sql, Arguments arguments) {
  return Each(sql, arguments, [](Row) { return true; });
}

absl::StatusOr<std::optional<std::string>> Sqlite::First(const std::string& sql,
                                                         Arguments arguments) {
  std::optional<std::string> cell;
  NADIR_RETURN_IF_ERROR(Each(sql, arguments, [&](Row row) {
    cell = row[0];
    return false;
  }));
  return cell;
}

absl::Status Sqlite::Transaction(absl::FunctionRef<absl::Status()> body) {
  NADIR_RETURN_IF_ERROR(Script("BEGIN IMMEDIATE"));
  absl::Status status = body();
  if (status.ok()) status = Script("COMMIT");
  // SQLite itself rolls back after some errors, and then this fails.
  if (!status.ok()) Script("ROLLBACK").IgnoreError();
  return status;
}

}  // namespace nadir
