#include "server/postgres/chunks.h"

#include <absl/strings/str_join.h>

#include "core/types/status.h"

namespace nadir {
namespace {

constexpr size_t kBytesPerChunk = 1 << 20;

// Chunks need not wait for the disk: the commit of their item takes them along, and is refused if
// a crash has lost any.
constexpr const char* kAddChunk =
    "WITH grown AS (UPDATE files SET stamp = now_ms(), bytes = bytes + length($3) "
    "WHERE id = $1 AND name = $4 AND bytes = $2 RETURNING id) "
    "INSERT INTO chunks SELECT id, $2, $3 FROM grown "
    "RETURNING file, set_config('synchronous_commit', 'off', true)";

absl::StatusOr<std::optional<int64_t>> Number(PostgresPool& pool, std::string_view query,
                                              Sql::Arguments arguments) {
  absl::StatusOr<std::optional<int64_t>> number;
  NADIR_RETURN_IF_ERROR(
      pool.Run([&](Sql& sql) { return (number = sql.Number(query, arguments)).status(); }));
  return number;
}

}  // namespace

absl::Status PutFile(PostgresPool& pool, const std::string& name, std::string_view content) {
  while (true) {
    int64_t file = 0;
    int64_t start = 0;
    NADIR_RETURN_IF_ERROR(pool.Run([&](Sql& sql) {
      return sql.Each(
          "INSERT INTO files (name, bytes, stamp) VALUES ($1, 0, now_ms()) ON CONFLICT (name) "
          "DO UPDATE SET stamp = CASE WHEN files.stamp IS NOT NULL THEN now_ms() END "
          "RETURNING id, bytes",
          {name}, [&](const Sql::Row& row) {
            file = row.Number(0);
            start = row.Number(1);
            return absl::OkStatus();
          });
    }));
    while (true) {
      if (start >= std::ssize(content)) return absl::OkStatus();
      const std::string_view chunk = content.substr(start, kBytesPerChunk);
      NADIR_ASSIGN_OR_RETURN(const auto added, Number(pool, kAddChunk, {file, start, chunk, name}));
      if (!added) break;  // It was swept, or the database has more or less of it than we thought.
      start += std::ssize(chunk);
    }
  }
}

absl::Status GetFile(PostgresPool& pool, const std::string& name, int64_t bytes,
                     absl::FunctionRef<absl::Status(std::string_view)> on_chunk) {
  for (int64_t start = 0; start < bytes;) {
    const int64_t before = start;
    NADIR_RETURN_IF_ERROR(pool.Run([&](Sql& sql) {
      return sql.Each(
          "SELECT content FROM chunks WHERE file = (SELECT id FROM files WHERE name = $1) AND "
          "start = $2",
          {name, start}, [&](const Sql::Row& row) {
            start += std::ssize(row.Bytes(0));
            return on_chunk(row.Bytes(0));
          });
    }));
    if (start == before) return absl::NotFoundError(name + " has been deleted");
  }
  return absl::OkStatus();
}

absl::Status GiveUpFile(PostgresPool& pool, const std::string& name) {
  return Number(pool, "UPDATE files SET name = NULL WHERE name = $1 AND stamp IS NOT NULL", {name})
      .status();
}

absl::StatusOr<std::vector<std::string>> MissingFiles(PostgresPool& pool,
                                                      const std::vector<std::string>& names) {
  std::vector<std::string> missing;
  if (names.empty()) return missing;
  NADIR_RETURN_IF_ERROR(pool.Run([&](Sql& sql) {
    return sql.Each(
        "SELECT asked FROM unnest(string_to_array(encode($1, 'escape'), '/')) AS asked "
        "WHERE NOT EXISTS (SELECT 1 FROM files WHERE name = decode(asked, 'escape'))",
        {absl::StrJoin(names, "/")}, [&](const Sql::Row& row) {
          missing.emplace_back(row.Bytes(0));
          return absl::OkStatus();
        });
  }));
  return missing;
}

// A file's row goes with its last chunks, so a sweep that is cut short leaves nothing untraceable.
absl::StatusOr<bool> SweepFiles(PostgresPool& pool, absl::Duration silence) {
  bool found = false;
  NADIR_RETURN_IF_ERROR(pool.Transaction([&](Sql& sql) -> absl::Status {
    NADIR_ASSIGN_OR_RETURN(
        const auto file,
        sql.Number("SELECT id FROM files WHERE stamp IS NOT NULL AND (name IS NULL OR "
                   "stamp <= now_ms() - $1) LIMIT 1 FOR UPDATE SKIP LOCKED",
                   {absl::ToInt64Milliseconds(silence)}));
    found = file.has_value();
    if (!found) return absl::OkStatus();
    NADIR_RETURN_IF_ERROR(sql.Run("UPDATE files SET name = NULL WHERE id = $1", {*file}));
    NADIR_RETURN_IF_ERROR(
        sql.Run("DELETE FROM chunks WHERE file = $1 AND start IN "
                "(SELECT start FROM chunks WHERE file = $1 ORDER BY start LIMIT 64)",
                {*file}));
    return sql.Run(
        "DELETE FROM files WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM chunks WHERE file = $1)",
        {*file});
  }));
  return found;
}

}  // namespace nadir
