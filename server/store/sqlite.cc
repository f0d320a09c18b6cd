#include "server/store/sqlite.h"

#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>
#include <sqlite3.h>

#include <algorithm>

#include "core/types/status.h"
#include "server/store/files.h"

namespace nadir {
namespace {

int Bind(sqlite3_stmt* statement, int position, int64_t number) {
  return sqlite3_bind_int64(statement, position, number);
}

int Bind(sqlite3_stmt* statement, int position, std::string_view bytes) {
  // A null pointer would bind NULL.
  return sqlite3_bind_blob64(statement, position, bytes.empty() ? "" : bytes.data(), bytes.size(),
                             SQLITE_STATIC);
}

void NowMs(sqlite3_context* context, int /*count*/, sqlite3_value** /*arguments*/) {
  sqlite3_result_int64(context, absl::ToUnixMillis(absl::Now()));
}

class SqliteRow final : public Sql::Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Number(int column) const override { return sqlite3_column_int64(statement_, column); }
  std::string_view Bytes(int column) const override {
    const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {start, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

}  // namespace

Sqlite::Sqlite(sqlite3* handle) : handle_(handle, sqlite3_close) {}

absl::StatusOr<std::unique_ptr<Sqlite>> Sqlite::Open(const std::string& path) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(
      path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, {});
  std::unique_ptr<Sqlite> connection(new Sqlite(handle));
  NADIR_RETURN_IF_ERROR(connection->Check(code));
  constexpr int kBusyMilliseconds = 5000;  // A backup may hold the file for a moment.
  sqlite3_busy_timeout(handle, kBusyMilliseconds);
  NADIR_RETURN_IF_ERROR(connection->Check(
      sqlite3_create_function(handle, "now_ms", 0, SQLITE_UTF8, nullptr, NowMs, nullptr, nullptr)));
  return connection;
}

absl::Status Sqlite::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return absl::OkStatus();
  const bool full = code == SQLITE_FULL ||
                    (code == SQLITE_IOERR && MeansFullDisk(sqlite3_system_errno(handle_.get())));
  if (full) return absl::ResourceExhaustedError(kFullDiskMessage);
  return absl::InternalError(
      fmt::format("the job store failed: {}", sqlite3_errmsg(handle_.get())));
}

absl::Status Sqlite::Script(const std::string& sql) {
  return Check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

absl::StatusOr<sqlite3_stmt*> Sqlite::Prepare(std::string_view sql) {
  if (const auto found = prepared_.find(sql); found != prepared_.end()) return found->second.get();
  std::string own(sql.substr(0, sql.find(" FOR UPDATE")));  // There is one writer at a time.
  std::replace(own.begin(), own.end(), '$', '?');
  sqlite3_stmt* statement = nullptr;
  NADIR_RETURN_IF_ERROR(Check(sqlite3_prepare_v3(handle_.get(), own.c_str(), -1,
                                                 SQLITE_PREPARE_PERSISTENT, &statement, nullptr)));
  prepared_.emplace(sql, Statement(statement, sqlite3_finalize));
  return statement;
}

absl::Status Sqlite::Each(std::string_view sql, Arguments arguments, OnRow on_row) {
  NADIR_ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepare(sql));
  const absl::Cleanup reset = [&] { sqlite3_reset(statement); };
  int position = 0;
  for (const auto& argument : arguments) {
    const auto bind = [&](auto value) { return Bind(statement, ++position, value); };
    NADIR_RETURN_IF_ERROR(Check(std::visit(bind, argument)));
  }
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    NADIR_RETURN_IF_ERROR(on_row(SqliteRow(statement)));
  }
  return Check(code);
}

absl::Status Sqlite::Transaction(absl::FunctionRef<absl::Status()> body) {
  NADIR_RETURN_IF_ERROR(Run("BEGIN IMMEDIATE", {}));
  absl::Status status = body();
  if (status.ok()) status = Run("COMMIT", {});
  if (InTransaction()) Run("ROLLBACK", {}).IgnoreError();
  return status;
}

int64_t Sqlite::Changes() const { return sqlite3_total_changes64(handle_.get()); }

bool Sqlite::InTransaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

}  // namespace nadir
