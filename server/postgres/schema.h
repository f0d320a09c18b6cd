// The store's tables in PostgreSQL, and the settings of a session that uses them.
#pragma once

#include "server/postgres/connection.h"

namespace nadir {

// Makes a new connection ready, and creates the tables if no server has yet. The database will end
// the session if it sits in a transaction for `stall_limit`. FAILED_PRECONDITION for a store of a
// later release.
absl::Status EnterStore(PostgresConnection& connection, absl::Duration stall_limit);

// Ends the sessions of servers that have stalled in the middle of a statement, which is the one
// case that the database does not see to.
absl::Status EndStalledSessions(Sql& sql, absl::Duration stall_limit);

}  // namespace nadir
