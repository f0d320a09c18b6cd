// A SQLite connection. One thread at a time.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;

namespace nadir {

class Sqlite {
 public:
  // Strings are bound as blobs, so any bytes go.
  using Arguments = std::initializer_list<std::variant<int64_t, std::string_view>>;
  using Row = std::span<const std::string_view>;  // Numbers come in decimal.

  static absl::StatusOr<Sqlite> Open(const std::string& path);

  // Statements without arguments or results.
  absl::Status Script(const char* sql);
  // One statement. Passes on its rows while `on_row` returns true.
  absl::Status Each(const std::string& sql, Arguments arguments,
                    absl::FunctionRef<bool(Row)> on_row);
  absl::Status Run(const std::string& sql, Arguments arguments);
  // The first cell of the result, if it has one.
  absl::StatusOr<std::optional<std::string>> First(const std::string& sql, Arguments arguments);
  // Commits what `body` does if it returns OK, and undoes it otherwise.
  absl::Status Transaction(absl::FunctionRef<absl::Status()> body);

 private:
  explicit Sqlite(sqlite3* handle);
  absl::Status Check(int code) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace nadir
