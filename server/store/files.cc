#include "server/store/files.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/types/status.h"
#include "server/store/shelf.h"

namespace nadir {

bool MeansFullDisk(int error_number) {
  return error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG;
}

absl::Status FileError(std::string_view action, const std::filesystem::path& path) {
  const int error = errno;
  return {MeansFullDisk(error) ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
          fmt::format("cannot {} {}: {}", action, path.string(),
                      std::generic_category().message(error))};
}

absl::Status ItemWriter::Write(std::string_view bytes) {
  written_ += std::ssize(bytes);
  if (written_ <= kSmallBytes) {
    small_ += bytes;
    return absl::OkStatus();
  }
  if (stream_ == nullptr) {
    stream_.reset(std::fopen(path_.c_str(), "wbxe"));
    if (stream_ == nullptr) return FileError("create", path_);
    if (access((path_.parent_path() / kThrowawayMark).c_str(), F_OK) == 0) durable_ = false;
    NADIR_RETURN_IF_ERROR(Append(small_));
  }
  return Append(bytes);
}

absl::Status ItemWriter::Append(std::string_view bytes) {
  const size_t count = std::fwrite(bytes.data(), 1, bytes.size(), stream_.get());
  // The disk starts on a large file while the rest is still coming, so the final sync is short.
  if (constexpr int64_t kStride = 8 << 20; durable_ && written_ % kStride < std::ssize(bytes)) {
    sync_file_range(fileno(stream_.get()), 0, 0, SYNC_FILE_RANGE_WRITE);
  }
  return count == bytes.size() ? absl::OkStatus() : FileError("write", path_);
}

absl::StatusOr<Item> ItemWriter::Finish() {
  if (stream_ == nullptr) return InnerItem(path_.filename(), std::move(small_));
  if (std::fflush(stream_.get()) != 0 || (durable_ && fsync(fileno(stream_.get())) != 0)) {
    return FileError("write", path_);
  }
  if (durable_) NADIR_RETURN_IF_ERROR(SyncFolder(path_.parent_path()));
  return OuterItem(path_.filename(), written_);
}

absl::Status SyncFolder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return FileError("open", folder);
  const absl::Cleanup closer = [&] { close(descriptor); };
  return fsync(descriptor) == 0 ? absl::OkStatus() : FileError("write", folder);
}

absl::StatusOr<MappedFile> MapFile(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 && errno == ENOENT) {
    return absl::DataLossError(path.filename().string() + " is missing from the store");
  }
  if (descriptor < 0) return FileError("open", path);
  const absl::Cleanup closer = [&] { close(descriptor); };
  struct stat facts {};
  if (fstat(descriptor, &facts) != 0) return FileError("read", path);
  const size_t size = facts.st_size;
  if (size == 0) return absl::DataLossError(path.filename().string() + " is empty");
  // Every user reads the whole file, and one call costs less than a fault for each page.
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
  if (start == MAP_FAILED) return FileError("map", path);
  return MappedFile{{static_cast<const char*>(start), size},
                    std::shared_ptr<void>(start, [size](void* held) { munmap(held, size); })};
}

}  // namespace nadir
