// One connection to PostgreSQL, in the binary format, which never waits without a limit.
#pragma once

#include <absl/time/time.h>

#include <map>
#include <memory>
#include <string>

#include "server/postgres/target.h"
#include "server/store/database.h"

struct pg_conn;
struct pg_result;

namespace nadir {

// One thread at a time. After UNAVAILABLE it may be broken.
class PostgresConnection final : public Sql {
 public:
  // A database that is silent for so long counts as lost.
  static constexpr absl::Duration kPatience = absl::Seconds(15);

  // UNAVAILABLE, whatever the reason.
  static absl::StatusOr<std::unique_ptr<PostgresConnection>> Open(const PostgresTarget& target);

  // Outside a transaction, the statement is one of its own.
  absl::Status Each(std::string_view sql, Arguments arguments, OnRow on_row) override;
  // Statements without arguments.
  absl::Status Script(const std::string& sql);

  // It will serve no more.
  bool broken() const { return broken_; }
  // The last statement lost a conflict or its connection, and another try may well succeed at once.
  bool worth_repeating() const { return worth_repeating_; }
  // Undoes a transaction that is still open. False if the connection is broken.
  bool Reset();
  // Finds out, without waiting, whether the database has hung up on an idle connection.
  bool StillOpen();
  // "USER@HOST:PORT/DATABASE".
  std::string Description() const;

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  explicit PostgresConnection(pg_conn* connection);

  // Takes what one of libpq's PQsend functions returned, and gives the last statement's result.
  absl::StatusOr<Result> Answer(int sent);
  absl::Status AwaitResult();
  absl::Status Refusal(const pg_result& result);
  absl::Status Break(std::string_view reason);

  const std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::map<std::string, std::string, std::less<>> prepared_;  // The name of each statement.
  bool broken_ = false;
  bool worth_repeating_ = false;
};

}  // namespace nadir
