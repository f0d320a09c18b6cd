// A Database in one SQLite file, or in memory.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "server/store/reserve.h"
#include "server/store/sqlite.h"

namespace nadir {

// Writes that arrive during a commit share the next one, and so its sync.
class SqliteDatabase final : public Database {
 public:
  // With a `reader`, reads do not wait for commits. In memory there is none, and no reserve.
  SqliteDatabase(std::unique_ptr<Sqlite> writer, std::unique_ptr<Sqlite> reader,
                 std::optional<Reserve> reserve)
      : writer_(std::move(writer)), reader_(std::move(reader)), reserve_(std::move(reserve)) {}

  absl::Status Read(Body body) override;
  absl::Status Write(Purpose purpose, Body body) override;

 private:
  struct Request;

  // These need writer_mutex_.
  void Commit(std::span<Request* const> group);
  absl::Status TryTogether(std::span<Request* const> group);
  absl::Status Perform(const Request& request);
  bool HasRoom();

  std::mutex writer_mutex_;
  std::mutex reader_mutex_;
  const std::unique_ptr<Sqlite> writer_;  // Guarded by writer_mutex_.
  const std::unique_ptr<Sqlite> reader_;  // Guarded by reader_mutex_.
  std::optional<Reserve> reserve_;        // Guarded by writer_mutex_.

  std::mutex line_mutex_;
  // The first one's thread commits for all that are in line as it starts. Guarded by line_mutex_.
  std::vector<Request*> line_;
};

}  // namespace nadir
