// What the job store needs of a SQL database.
//
// Statements are written as PostgreSQL reads them, with arguments $1, $2, ..., and keep to what
// SQLite reads too, but for a closing FOR UPDATE clause. Every column is BIGINT or BYTEA. The
// function now_ms() is the store's clock, in milliseconds since 1970.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace nadir {

// One connection.
class Sql {
 public:
  using Arguments = std::initializer_list<std::variant<int64_t, std::string_view>>;

  // NULL reads as 0, or as no bytes.
  class Row {
   public:
    virtual int64_t Number(int column) const = 0;
    virtual std::string_view Bytes(int column) const = 0;

   protected:
    ~Row() = default;
  };
  using OnRow = absl::FunctionRef<absl::Status(const Row&)>;

  virtual ~Sql() = default;

  // One statement, out of a fixed set, so it may stay prepared. An error from `on_row`, which must
  // run no statement, ends it and is passed on.
  virtual absl::Status Each(std::string_view sql, Arguments arguments, OnRow on_row) = 0;

  absl::Status Run(std::string_view sql, Arguments arguments);
  // The first cell of a result of one row at most.
  absl::StatusOr<std::optional<std::string>> Bytes(std::string_view sql, Arguments arguments);
  absl::StatusOr<std::optional<int64_t>> Number(std::string_view sql, Arguments arguments);
};

// Safe to use from many threads. A full disk is RESOURCE_EXHAUSTED. UNAVAILABLE means that the
// database is out of reach, and that a write may have been committed all the same.
class Database {
 public:
  // May be run more than once, and on another thread. Only its last run counts.
  using Body = absl::FunctionRef<absl::Status(Sql&)>;

  // When room is short, new work is refused so that old work can still end and be deleted.
  enum class Purpose { kNewWork, kUpkeep };

  virtual ~Database() = default;

  // Sees every write that has returned.
  virtual absl::Status Read(Body body) = 0;
  // One transaction, READ COMMITTED or stricter, which is undone unless `body` returns OK. It is on
  // the disk when the call returns.
  virtual absl::Status Write(Purpose purpose, Body body) = 0;
};

// The format version of a store, and the script that creates its tables. `serial` declares a
// primary key that rises by itself, and `bytes` is the type of a string of bytes.
inline constexpr int64_t kStoreVersion = 2;
std::string StoreSchema(std::string_view serial, std::string_view bytes);

// FAILED_PRECONDITION for a store that a later release wrote.
absl::Status CheckStoreVersion(int64_t version);

}  // namespace nadir
