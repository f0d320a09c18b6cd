// A SQLite connection. One thread at a time.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "server/store/database.h"

struct sqlite3;
struct sqlite3_stmt;

namespace nadir {

class Sqlite final : public Sql {
 public:
  static absl::StatusOr<std::unique_ptr<Sqlite>> Open(const std::string& path);

  absl::Status Each(std::string_view sql, Arguments arguments, OnRow on_row) override;
  // Statements without arguments or results.
  absl::Status Script(const std::string& sql);
  // Commits what `body` does if it returns OK, and undoes it otherwise.
  absl::Status Transaction(absl::FunctionRef<absl::Status()> body);

  // Rises with every row that is written.
  int64_t Changes() const;
  // False once an error has undone the transaction.
  bool InTransaction() const;

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  explicit Sqlite(sqlite3* handle);
  absl::Status Check(int code) const;
  absl::StatusOr<sqlite3_stmt*> Prepare(std::string_view sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, Statement, std::less<>> prepared_;
};

}  // namespace nadir
