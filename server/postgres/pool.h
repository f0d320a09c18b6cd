// A server's connections to its PostgreSQL store.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "server/postgres/connection.h"

namespace nadir {

// Safe to use from many threads. Connections are opened as they are needed, so after an outage too.
class PostgresPool {
 public:
  struct Options {
    int64_t connections = 8;
    // How long a server that has stalled may keep others waiting for its locks.
    absl::Duration stall_limit = absl::Seconds(3);
  };
  using Use = absl::FunctionRef<absl::Status(PostgresConnection&)>;

  PostgresPool(PostgresTarget target, Options options)
      : target_(std::move(target)), options_(options) {}

  // Each statement is its own transaction. `use` is run again after a conflict or a lost
  // connection, so it must be safe to repeat.
  absl::Status Run(Use use);
  // As Database::Write. It is never run again once its commit may have reached the database.
  absl::Status Transaction(Database::Body body);

  const Options& options() const { return options_; }

 private:
  using Connection = std::unique_ptr<PostgresConnection>;

  absl::Status Retry(Use use, const bool& in_doubt);
  absl::StatusOr<Connection> Borrow();
  absl::StatusOr<Connection> Connect() const;
  // Takes null for one that was closed.
  void GiveBack(Connection connection);

  const PostgresTarget target_;
  const Options options_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable returned_;
  std::vector<Connection> idle_;
  int64_t borrowed_ = 0;
};

}  // namespace nadir
