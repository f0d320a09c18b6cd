#include "server/postgres/pool.h"

#include <absl/cleanup/cleanup.h>

#include "core/types/status.h"
#include "server/postgres/schema.h"

namespace nadir {
namespace {

constexpr int kMostTries = 4;

}  // namespace

absl::Status PostgresPool::Run(Use use) { return Retry(use, /*in_doubt=*/false); }

absl::Status PostgresPool::Transaction(Database::Body body) {
  bool in_doubt = false;
  const auto transact = [&](PostgresConnection& connection) {
    NADIR_RETURN_IF_ERROR(connection.Script("BEGIN"));
    NADIR_RETURN_IF_ERROR(body(connection));
    absl::Status committed = connection.Script("COMMIT");
    in_doubt = connection.broken();
    return committed;
  };
  return Retry(transact, in_doubt);
}

absl::Status PostgresPool::Retry(Use use, const bool& in_doubt) {
  for (int tries = 1;; ++tries) {
    NADIR_ASSIGN_OR_RETURN(Connection connection, Borrow());
    const absl::Cleanup give_back = [&] { GiveBack(std::move(connection)); };
    absl::Status status = use(*connection);
    const bool worth_repeating = connection->worth_repeating() && !in_doubt;
    if (status.ok() || !worth_repeating || tries == kMostTries) return status;
  }
}

absl::StatusOr<PostgresPool::Connection> PostgresPool::Borrow() {
  std::unique_lock lock(mutex_);
  if (!returned_.wait_for(lock, absl::ToChronoSeconds(PostgresConnection::kPatience),
                          [&] { return borrowed_ < options_.connections; })) {
    return absl::UnavailableError("the database is too busy or out of reach");
  }
  ++borrowed_;
  while (!idle_.empty()) {
    Connection connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection->StillOpen()) return connection;
  }
  lock.unlock();
  absl::StatusOr<Connection> opened = Connect();
  if (!opened.ok()) GiveBack(nullptr);
  return opened;
}

absl::StatusOr<PostgresPool::Connection> PostgresPool::Connect() const {
  NADIR_ASSIGN_OR_RETURN(Connection connection, PostgresConnection::Open(target_));
  NADIR_RETURN_IF_ERROR(EnterStore(*connection, options_.stall_limit));
  return connection;
}

// When one breaks, the others have most likely gone the same way, perhaps without a word.
void PostgresPool::GiveBack(Connection connection) {
  const bool sound = connection != nullptr && connection->Reset();
  const std::lock_guard lock(mutex_);
  --borrowed_;
  if (sound) {
    idle_.push_back(std::move(connection));
  } else if (connection != nullptr) {
    idle_.clear();
  }
  returned_.notify_one();
}

}  // namespace nadir
