#include "server/postgres/schema.h"

#include "core/types/status.h"

namespace nadir {
namespace {

// Every statement has an index made for it. A plan that was chosen while the tables were small
// would outlast that, so the planner gets no choice.
constexpr const char* kSession = R"(
  SET search_path = nadir;
  SET default_transaction_isolation = 'read committed';
  SET idle_in_transaction_session_timeout = {};
  SET statement_timeout = {};
  SET tcp_keepalives_idle = 60;
  SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off;
  SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';
)";

// The shelf. A file is being written, is held by the item of its name, or is rubbish.
//   files.name   NULL for rubbish
//   files.bytes  how many of them the chunks hold so far
//   files.stamp  when its writer was last heard of; NULL while it is held
// The triggers change that in the item's own transaction. So no item has less than a whole file,
// even if its server stalled until the file was swept, and no crash leaves a file held by nothing.
constexpr const char* kShelf = R"(
  CREATE TABLE files (id BIGSERIAL PRIMARY KEY, name BYTEA UNIQUE, bytes BIGINT NOT NULL, stamp BIGINT);
  CREATE INDEX files_not_held ON files (id) WHERE stamp IS NOT NULL;
  CREATE TABLE chunks (file BIGINT, start BIGINT, content BYTEA NOT NULL, PRIMARY KEY (file, start));
  ALTER TABLE chunks ALTER content SET STORAGE EXTERNAL;

  CREATE FUNCTION hold_file() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE nadir.files SET stamp = NULL WHERE name = NEW.name AND bytes = NEW.bytes;
    IF FOUND THEN RETURN NULL; END IF;
    RAISE object_not_in_prerequisite_state USING MESSAGE = 'a file was given up; send it again';
  END $$;
  CREATE FUNCTION release_file() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE nadir.files SET name = NULL, stamp = 0 WHERE name = OLD.name;
    RETURN NULL;
  END $$;
  CREATE TRIGGER hold_file AFTER INSERT ON items
    FOR EACH ROW WHEN (length(NEW.content) = 0) EXECUTE FUNCTION hold_file();
  CREATE TRIGGER release_file AFTER DELETE ON items
    FOR EACH ROW WHEN (length(OLD.content) = 0) EXECUTE FUNCTION release_file();
)";

// A queue's rows die young, however many old ones there are.
constexpr const char* kRest = R"(
  CREATE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql STABLE
    AS 'SELECT CAST(floor(extract(epoch FROM statement_timestamp()) * 1000) AS BIGINT)';
  ALTER TABLE jobs SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);
  CREATE TABLE format (version BIGINT NOT NULL);
)";

// These read the catalogue's tables, since its caches can miss what another session just created.
constexpr const char* kFindSchema = "SELECT oid FROM pg_namespace WHERE nspname = 'nadir'";
constexpr const char* kFindFormat =
    "SELECT 1 FROM pg_tables WHERE schemaname = 'nadir' AND tablename = 'format'";

// Servers that start together take turns, and all but the first find the work done.
absl::Status CreateTables(PostgresConnection& connection) {
  NADIR_RETURN_IF_ERROR(
      connection.Script("BEGIN; SELECT pg_advisory_xact_lock(1312900178)"));  // "NADR"
  NADIR_ASSIGN_OR_RETURN(const auto schema, connection.Number(kFindSchema, {}));
  NADIR_ASSIGN_OR_RETURN(const auto format, connection.Number(kFindFormat, {}));
  if (format) return connection.Script("COMMIT");
  absl::Status created = connection.Script(fmt::format(
      "{} {} {} {} INSERT INTO format VALUES ({}); COMMIT", schema ? "" : "CREATE SCHEMA nadir;",
      StoreSchema("BIGSERIAL PRIMARY KEY", "BYTEA"), kShelf, kRest, kStoreVersion));
  if (!absl::IsInternal(created)) return created;
  return absl::FailedPreconditionError(
      fmt::format("cannot create the job store in the schema nadir; give the server a database "
                  "that its role owns, where that schema is empty or absent ({})",
                  std::string(created.message())));
}

}  // namespace

absl::Status EnterStore(PostgresConnection& connection, absl::Duration stall_limit) {
  NADIR_RETURN_IF_ERROR(
      connection.Script(fmt::format(kSession, absl::ToInt64Milliseconds(stall_limit),
                                    absl::ToInt64Milliseconds(PostgresConnection::kPatience))));
  NADIR_ASSIGN_OR_RETURN(const auto format, connection.Number(kFindFormat, {}));
  if (!format) NADIR_RETURN_IF_ERROR(CreateTables(connection));
  NADIR_ASSIGN_OR_RETURN(const auto version,
                         connection.Number("SELECT version FROM nadir.format", {}));
  return CheckStoreVersion(version.value_or(0));
}

// Only a transaction that has locked or written something has an id.
absl::Status EndStalledSessions(Sql& sql, absl::Duration stall_limit) {
  return sql.Run(
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_user AND "
      "datname = current_database() AND application_name = 'nadir-server' AND "
      "wait_event_type = 'Client' AND backend_xid IS NOT NULL AND "
      "state_change < statement_timestamp() - $1 * interval '1 ms'",
      {absl::ToInt64Milliseconds(stall_limit)});
}

}  // namespace nadir
