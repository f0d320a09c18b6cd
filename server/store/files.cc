#include "server/store/files.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/types/status.h"

namespace nadir {

absl::Status FileError(std::string_view action, const std::filesystem::path& path) {
  const int error = errno;
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return {full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          fmt::format("cannot {} {}: {}", action, path.string(),
                      std::generic_category().message(error))};
}

DurableFile::DurableFile(std::FILE* stream, std::filesystem::path path)
    : stream_(stream, std::fclose), path_(std::move(path)) {}

absl::StatusOr<DurableFile> DurableFile::Create(const std::filesystem::path& path) {
  std::FILE* stream = std::fopen(path.c_str(), "wbxe");
  if (stream == nullptr) return FileError("create", path);
  return DurableFile(stream, path);
}

absl::Status DurableFile::Write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size()) {
    return absl::OkStatus();
  }
  return FileError("write", path_);
}

absl::Status DurableFile::Sync() {
  if (std::fflush(stream_.get()) != 0 || fsync(fileno(stream_.get())) != 0) {
    return FileError("write", path_);
  }
  return SyncFolder(path_.parent_path());
}

absl::Status SyncFolder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return FileError("open", folder);
  const absl::Cleanup closer = [&] { close(descriptor); };
  return fsync(descriptor) == 0 ? absl::OkStatus() : FileError("write", folder);
}

absl::StatusOr<MappedFile> MapFile(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return FileError("open", path);
  const absl::Cleanup closer = [&] { close(descriptor); };
  struct stat facts {};
  if (fstat(descriptor, &facts) != 0) return FileError("read", path);
  const size_t size = facts.st_size;
  // Every user reads the whole file, and one call costs less than a fault for each page.
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
  if (start == MAP_FAILED) return FileError("map", path);
  return MappedFile{{static_cast<const char*>(start), size},
                    std::shared_ptr<void>(start, [size](void* held) { munmap(held, size); })};
}

}  // namespace nadir
