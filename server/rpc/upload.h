// A dataset on its way in. Its schema is judged before any of its data is taken.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <optional>

#include "server/access/limits.h"
#include "server/access/tally.h"
#include "server/jobs/fingerprint.h"
#include "server/store/dataset_file.h"
#include "server/store/folder_shelf.h"

namespace nadir {

// What an upload is for. Hashing costs more than all the rest of receiving, and syncing comes next.
enum class UploadUse {
  kComparedLater,  // A stored dataset, or the data of a job with a key: hashed and synced.
  kOneJob,         // Synced.
  kOneCall,        // Gone when the call ends, so neither.
};

inline UploadUse UseFor(const v1::SubmitJobRequest& request) {
  return request.key().empty() ? UploadUse::kOneJob : UploadUse::kComparedLater;
}

// For one thread at a time. Unless the store keeps its data, it leaves nothing behind.
class Upload {
 public:
  // Sets aside room for so many bytes in the owner's quota.
  using Reserve = std::function<absl::StatusOr<Tally::Hold>(int64_t bytes)>;

  Upload(FolderShelf& shelf, const Limits& limits, Reserve reserve, UploadUse use);

  absl::Status Add(const v1::DatasetChunk& chunk);
  // The chunks that follow start again with the same schema, and go on from received_bytes().
  void Resume();
  int64_t received_bytes() const { return received_bytes_; }
  bool HasEverything() const { return received_bytes_ == announced_bytes_; }

  // Returns once the data is as safe as its use needs.
  absl::Status Finish();
  StagedDataset& data() { return data_; }

 private:
  absl::Status AddSchema(const v1::DatasetSchema& piece);
  absl::Status EndSchema();

  const Limits& limits_;
  const Reserve reserve_;
  const UploadUse use_;
  StagedDataset data_;
  DatasetWriter writer_;
  std::optional<Sha256> fingerprint_;
  Tally::Hold room_;

  // While the schema is arriving: what has come of it, and the memory that this takes.
  std::optional<v1::DatasetChunk> head_ = v1::DatasetChunk();
  int64_t head_bytes_ = 0;
  std::optional<size_t> schema_hash_;  // Once the writer has it.
  int64_t announced_bytes_ = -1;
  int64_t received_bytes_ = 0;
};

}  // namespace nadir
