// The uploads that have begun and not ended. One whose call was cut off waits here to be resumed.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "server/jobs/service.h"
#include "server/rpc/upload.h"

namespace nadir {

// The call that brings an upload.
class ChunkSource {
 public:
  // Tells the client how much data it may skip.
  virtual void Begin(int64_t received_bytes) = 0;
  // Waits for a chunk, which is valid until the next call. Null once the stream has ended, whether
  // or not the client meant it to.
  virtual absl::StatusOr<const v1::DatasetChunk*> Next() = 0;
  // Makes the stream end. For any thread.
  virtual void Interrupt() = 0;

 protected:
  ~ChunkSource() = default;
};

// Safe to use from many threads. An upload that gets nothing for the limits' timeout is dropped.
class Uploads {
 public:
  Uploads(Service& service, FolderShelf& shelf);

  // These return a finished upload. With an `id`, it goes on from where an earlier call left off,
  // and takes over from one that still seems to be connected.
  absl::StatusOr<std::unique_ptr<Upload>> Receive(const std::string& owner, const std::string& id,
                                                  ChunkSource& source, UploadUse use);
  absl::StatusOr<std::unique_ptr<Upload>> Receive(const std::string& owner,
                                                  const v1::InlineDataset& message, UploadUse use);

  void Delete(const std::string& owner, const std::string& id);

 private:
  using Clock = std::chrono::steady_clock;
  using Key = std::pair<std::string, std::string>;  // The owner and the id.
  struct Entry {
    ChunkSource* source = nullptr;    // While a call has the upload.
    std::unique_ptr<Upload> waiting;  // While none does.
    Tally::Hold place;                // Among the owner's waiting uploads.
    Clock::time_point last_chunk;
    bool expired = false;
  };

  std::unique_ptr<Upload> Begin(const std::string& owner, UploadUse use);
  absl::StatusOr<Tally::Hold> Reserve(const std::string& owner, int64_t bytes);
  // Puts `source`, if any, in the place of the key's present call. Returns what that had brought.
  std::unique_ptr<Upload> TakeOver(const Key& key, ChunkSource* source);
  absl::Status ReadAll(const Key& key, ChunkSource& source, Upload& upload);
  // Ends the key's call. `unfinished`, if any, waits for another.
  void Release(const Key& key, std::unique_ptr<Upload> unfinished);
  void DropIdleOnes(const std::stop_token& stop);

  Service& service_;
  FolderShelf& shelf_;
  Tally reserved_bytes_;
  Tally waiting_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::map<Key, Entry> entries_;  // Guarded by mutex_.
  std::jthread sweeper_;          // Last, so that it is joined first.
};

}  // namespace nadir
