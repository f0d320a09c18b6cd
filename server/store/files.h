// Files that survive a power cut, and files mapped into memory.
#pragma once

#include <absl/status/statusor.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace nadir {

// From errno: "cannot ACTION PATH: reason". A full disk is RESOURCE_EXHAUSTED, and the rest
// INTERNAL.
absl::Status FileError(std::string_view action, const std::filesystem::path& path);

// A file that did not exist before.
class DurableFile {
 public:
  static absl::StatusOr<DurableFile> Create(const std::filesystem::path& path);

  absl::Status Write(std::string_view bytes);
  // Returns once the content and the name are on the disk.
  absl::Status Sync();

 private:
  DurableFile(std::FILE* stream, std::filesystem::path path);

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  std::filesystem::path path_;
};

// Returns once the names in `folder` are on the disk.
absl::Status SyncFolder(const std::filesystem::path& folder);

struct MappedFile {
  std::string_view bytes;
  std::shared_ptr<const void> owner;  // Keeps `bytes` valid.
};

absl::StatusOr<MappedFile> MapFile(const std::filesystem::path& path);

}  // namespace nadir
