// Files that survive a power cut, and files mapped into memory.
#pragma once

#include <absl/status/statusor.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

#include "server/store/records.pb.h"

namespace nadir {

inline constexpr const char* kFullDiskMessage =
    "the server's disk is full; delete jobs or datasets, or free some room on it";

// A folder with a file of this name ends with its server, so nothing in it is synced.
inline constexpr const char* kThrowawayMark = "nadir.throwaway";

bool MeansFullDisk(int error_number);

// From errno: "cannot ACTION PATH: reason". A full disk is RESOURCE_EXHAUSTED, and the rest
// INTERNAL.
absl::Status FileError(std::string_view action, const std::filesystem::path& path);

// Writes a new item. A small one never becomes a file: the database takes it in the same commit as
// its job, which saves two syncs.
class ItemWriter {
 public:
  static constexpr int64_t kSmallBytes = 32 << 10;

  // A file that is not `durable` is never synced.
  explicit ItemWriter(std::filesystem::path path, bool durable = true)
      : path_(std::move(path)), durable_(durable) {}

  absl::Status Write(std::string_view bytes);
  // If there is a file, returns once its content and its name are on the disk.
  absl::StatusOr<records::Item> Finish();

  const std::filesystem::path& path() const { return path_; }
  int64_t written() const { return written_; }

 private:
  absl::Status Append(std::string_view bytes);

  std::filesystem::path path_;
  int64_t written_ = 0;
  bool durable_;
  std::string small_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_{nullptr, std::fclose};
};

// Returns once the names in `folder` are on the disk.
absl::Status SyncFolder(const std::filesystem::path& folder);

struct MappedFile {
  std::string_view bytes;
  std::shared_ptr<const void> owner;  // Keeps `bytes` valid.
};

absl::StatusOr<MappedFile> MapFile(const std::filesystem::path& path);

}  // namespace nadir
