#include "server/store/sqlite_database.h"

#include <new>

#include "core/types/status.h"
#include "server/store/files.h"

namespace nadir {

struct SqliteDatabase::Request {
  Purpose purpose;
  Body body;
  absl::Status status;
  bool done = false;
  std::condition_variable woken;
};

absl::Status SqliteDatabase::Read(Body body) {
  const std::lock_guard lock(reader_ ? reader_mutex_ : writer_mutex_);
  return body(reader_ ? *reader_ : *writer_);
}

absl::Status SqliteDatabase::Write(Purpose purpose, Body body) {
  Request request{purpose, body};
  std::unique_lock lock(line_mutex_);
  line_.push_back(&request);
  request.woken.wait(lock, [&] { return request.done || line_.front() == &request; });
  if (request.done) return request.status;

  const std::vector<Request*> group = line_;
  lock.unlock();
  {
    const std::lock_guard writing(writer_mutex_);
    Commit(group);
  }
  lock.lock();
  line_.erase(line_.begin(), line_.begin() + std::ssize(group));
  if (!line_.empty()) line_.front()->woken.notify_one();
  for (Request* member : group) {
    member->done = true;
    member->woken.notify_one();
  }
  return request.status;
}

// If the group fails, each member is tried alone, so that none pays for another.
void SqliteDatabase::Commit(std::span<Request* const> group) {
  absl::Status status = TryTogether(group);
  if (status.ok()) return;
  if (group.size() > 1) {
    for (Request* const& member : group) Commit({&member, 1});
    return;
  }
  const bool may_spend = reserve_ && group[0]->purpose == Purpose::kUpkeep;
  while (may_spend && absl::IsResourceExhausted(status)) {
    const bool spent = reserve_->Spend();
    writer_->Script("PRAGMA wal_checkpoint").IgnoreError();  // Lets the log reuse its own room.
    status = TryTogether(group);
    if (!spent) break;
  }
  if (!status.ok()) group[0]->status = status;
}

// Most refusals come before any change, and so need not undo the transaction.
absl::Status SqliteDatabase::TryTogether(std::span<Request* const> group) {
  return writer_->Transaction([&] {
    for (Request* member : group) {
      const int64_t changes = writer_->Changes();
      member->status = Perform(*member);
      const bool harmless = writer_->InTransaction() && writer_->Changes() == changes;
      if (!member->status.ok() &&
          (!harmless || group.size() == 1 || absl::IsResourceExhausted(member->status))) {
        return member->status;
      }
    }
    return absl::OkStatus();
  });
}

absl::Status SqliteDatabase::Perform(const Request& request) {
  if (request.purpose == Purpose::kNewWork && !HasRoom()) {
    return absl::ResourceExhaustedError(kFullDiskMessage);
  }
  try {
    return request.body(*writer_);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("the server ran out of memory");
  }
}

// The file never shrinks, so the pages that deletions have freed inside it count too.
bool SqliteDatabase::HasRoom() {
  if (!reserve_ || reserve_->Refill()) return true;
  const auto free_bytes = writer_->Number(
      "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size", {});
  return free_bytes.ok() && *free_bytes >= Reserve::kBytes;
}

}  // namespace nadir
