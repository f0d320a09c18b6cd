#include "server/rpc/uploads.h"

#include <absl/cleanup/cleanup.h>

#include <vector>

#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/wire.h"
#include "server/access/tokens.h"
#include "server/jobs/requests.h"
#include "server/log.h"

namespace nadir {

Uploads::Uploads(Service& service, FolderShelf& shelf)
    : service_(service),
      shelf_(shelf),
      sweeper_([this](const std::stop_token& stop) { DropIdleOnes(stop); }) {}

absl::StatusOr<std::unique_ptr<Upload>> Uploads::Receive(const std::string& owner,
                                                         const std::string& id, ChunkSource& source,
                                                         UploadUse use) {
  NADIR_RETURN_IF_ERROR(CheckLabel("upload", id));
  const Key key(owner, id.empty() ? RandomId() : id);
  std::unique_ptr<Upload> upload = TakeOver(key, &source);
  {
    bool resumable = false;
    const absl::Cleanup release = [&] { Release(key, resumable ? std::move(upload) : nullptr); };
    if (upload == nullptr) upload = Begin(owner, use);
    upload->Resume();
    if (!id.empty()) source.Begin(upload->received_bytes());
    NADIR_RETURN_IF_ERROR(ReadAll(key, source, *upload));
    resumable = !id.empty() && upload->received_bytes() > 0 && !upload->HasEverything();
    if (resumable) {
      return Invalid("chunk.data: ends after {} bytes; send the rest with the same `upload`",
                     upload->received_bytes());
    }
  }
  NADIR_RETURN_IF_ERROR(upload->Finish());
  return upload;
}

absl::StatusOr<std::unique_ptr<Upload>> Uploads::Receive(const std::string& owner,
                                                         const v1::InlineDataset& message,
                                                         UploadUse use) {
  NADIR_ASSIGN_OR_RETURN(const Dataset dataset, FromProto(message));
  std::unique_ptr<Upload> upload = Begin(owner, use);
  absl::Status status;
  SendChunks(dataset, [&](v1::DatasetChunk& chunk) { return (status = upload->Add(chunk)).ok(); });
  NADIR_RETURN_IF_ERROR(status);
  NADIR_RETURN_IF_ERROR(upload->Finish());
  return upload;
}

void Uploads::Delete(const std::string& owner, const std::string& id) {
  TakeOver({owner, id}, nullptr);
}

std::unique_ptr<Upload> Uploads::Begin(const std::string& owner, UploadUse use) {
  return std::make_unique<Upload>(
      shelf_, service_.limits(), [this, owner](int64_t bytes) { return Reserve(owner, bytes); },
      use);
}

// The store has the last word, but by then the bytes would be on the disk.
absl::StatusOr<Tally::Hold> Uploads::Reserve(const std::string& owner, int64_t bytes) {
  if (bytes <= ItemWriter::kSmallBytes) return Tally::Hold();
  NADIR_ASSIGN_OR_RETURN(const int64_t stored, service_.StoredBytes(owner));
  const int64_t most = service_.limits().stored_bytes;
  if (Tally::Hold hold = reserved_bytes_.Take(owner, bytes, most - stored)) return hold;
  return OverQuota(fmt::format("the data takes {} beside your {} stored and any unfinished uploads",
                               SizeText(bytes), SizeText(stored)),
                   SizeText(most), "--max-stored", "delete jobs or datasets");
}

std::unique_ptr<Upload> Uploads::TakeOver(const Key& key, ChunkSource* source) {
  std::unique_lock lock(mutex_);
  released_.wait(lock, [&] {
    ChunkSource* earlier = entries_[key].source;
    if (earlier != nullptr) earlier->Interrupt();
    return earlier == nullptr;
  });
  std::unique_ptr<Upload> upload = std::move(entries_[key].waiting);
  entries_.erase(key);
  if (source != nullptr) entries_[key] = {.source = source, .last_chunk = Clock::now()};
  return upload;
}

absl::Status Uploads::ReadAll(const Key& key, ChunkSource& source, Upload& upload) {
  while (true) {
    NADIR_ASSIGN_OR_RETURN(const v1::DatasetChunk* chunk, source.Next());
    if (chunk == nullptr) return absl::OkStatus();
    NADIR_RETURN_IF_ERROR(upload.Add(*chunk));
    const std::lock_guard lock(mutex_);
    entries_.at(key).last_chunk = Clock::now();
  }
}

// Deleting a large file takes a while, so uploads are always destroyed outside the lock.
void Uploads::Release(const Key& key, std::unique_ptr<Upload> unfinished) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.at(key);
  if (unfinished != nullptr && !entry.expired) {
    entry.place = waiting_.Take(key.first, 1, service_.limits().calls);
  }
  if (entry.place == nullptr) {
    entries_.erase(key);
  } else {
    entry.source = nullptr;
    entry.waiting = std::move(unfinished);
    entry.last_chunk = Clock::now();
  }
  released_.notify_all();
}

void Uploads::DropIdleOnes(const std::stop_token& stop) {
  const std::chrono::seconds timeout(service_.limits().upload_timeout_seconds);
  std::condition_variable_any never;
  while (!stop.stop_requested()) {
    std::vector<std::unique_ptr<Upload>> dropped;
    std::unique_lock lock(mutex_);
    never.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto found = next++;
      Entry& entry = found->second;
      if (entry.expired || Clock::now() - entry.last_chunk < timeout) continue;
      entry.expired = true;
      LogWarning("upload_expired", {{"owner", OwnerName(found->first.first)}});
      if (entry.source != nullptr) {
        entry.source->Interrupt();
      } else {
        dropped.push_back(std::move(entry.waiting));
        entries_.erase(found);
      }
    }
  }
}

}  // namespace nadir
