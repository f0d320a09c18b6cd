// Writing a file so that its path holds either the old content or all of the new.
#pragma once

#include <absl/status/statusor.h>

#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace nadir {

// Call before any long work. INVALID_ARGUMENT when `path` cannot be written, or is one of `inputs`
// under any name. Leaves nothing behind.
absl::Status CheckOutputPath(const std::string& path, std::span<const std::string> inputs = {});

// Writes beside the destination, which Commit replaces; without Commit nothing changes. A symbolic
// link stays a link, and a replaced file keeps its permissions. "-", /dev/stdout, devices and
// pipes are written in place. A failing disk gives UNAVAILABLE.
class AtomicFile {
 public:
  static absl::StatusOr<AtomicFile> Create(const std::string& path);

  AtomicFile(AtomicFile&& other) noexcept;
  AtomicFile& operator=(AtomicFile&& other) noexcept;
  ~AtomicFile();

  // Valid until Commit, which reports any error in writing to it.
  std::FILE* stream() const { return stream_; }
  void Write(std::string_view bytes);
  // On success the content and the name are on the disk. Call once.
  absl::Status Commit();

 private:
  AtomicFile() = default;

  std::FILE* stream_ = nullptr;
  std::string path_;         // As the user spelt it.
  std::string destination_;  // With links followed.
  std::string temporary_;    // Empty when writing in place, and after Commit.
};

absl::Status WriteFileAtomically(const std::string& path, std::string_view bytes);

}  // namespace nadir
