#include "client/io/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>

#include "core/types/status.h"

namespace nadir {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;

std::string LastError() { return std::generic_category().message(errno); }

absl::Status CannotWrite(const std::string& path, std::string_view reason) {
  return Invalid("{}: cannot be written: {}; choose another path", path, reason);
}

struct Destination {
  fs::path path;                  // With links followed; need not exist.
  std::optional<int> descriptor;  // For a name of an open file, such as /dev/stdout.
  fs::file_status status;

  bool InPlace() const { return descriptor || fs::is_other(status); }
};

absl::StatusOr<Destination> Locate(const std::string& path) {
  if (path.empty()) return Invalid("the output path is empty; name a file");
  if (path == "-") return Destination{.path = "/dev/stdout", .descriptor = STDOUT_FILENO};
  std::error_code error;
  Destination found{.path = fs::absolute(path, error)};
  for (int links = 0; links < kMaxLinks; ++links) {
    found.status = fs::symlink_status(found.path, error);
    if (fs::is_directory(found.status)) return CannotWrite(path, "it is a folder");
    if (found.status.type() == fs::file_type::none) return CannotWrite(path, error.message());
    if (!fs::is_symlink(found.status)) return found;
    if (fs::equivalent(found.path.parent_path(), "/proc/self/fd", error)) {
      const std::string name = found.path.filename();
      std::from_chars(name.data(), name.data() + name.size(), found.descriptor.emplace());
      return found;
    }
    found.path = found.path.parent_path() / fs::read_symlink(found.path, error);
  }
  return CannotWrite(path, "its symbolic links form a loop");
}

// Makes a rename in `folder` durable. Some file systems cannot, and a folder may be write-only.
void SyncFolder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

absl::Status CheckOutputPath(const std::string& path, std::span<const std::string> inputs) {
  NADIR_ASSIGN_OR_RETURN(const Destination destination, Locate(path));
  for (const std::string& input : inputs) {
    std::error_code error;
    if (fs::is_regular_file(destination.path, error) &&
        fs::equivalent(destination.path, input == "-" ? "/dev/stdin" : input, error)) {
      return CannotWrite(path, fmt::format("it would replace the input {}", input));
    }
  }
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  if (!destination.InPlace()) return AtomicFile::Create(path).status();
  if (destination.descriptor || access(path.c_str(), W_OK) == 0) return absl::OkStatus();
  return CannotWrite(path, LastError());
}

absl::StatusOr<AtomicFile> AtomicFile::Create(const std::string& path) {
  NADIR_ASSIGN_OR_RETURN(const Destination destination, Locate(path));
  AtomicFile file;
  file.path_ = path;
  file.destination_ = destination.path;
  if (destination.InPlace()) {
    // Sharing the descriptor keeps its position, and the appending of `>>`.
    std::fflush(stdout);
    file.stream_ = destination.descriptor
                       ? fdopen(fcntl(*destination.descriptor, F_DUPFD_CLOEXEC, 0), "w")
                       : std::fopen(path.c_str(), "we");
    if (file.stream_ == nullptr) return CannotWrite(path, LastError());
    return file;
  }
  const bool replaces = fs::exists(destination.status);
  if (replaces && access(path.c_str(), W_OK) != 0) return CannotWrite(path, LastError());
  const fs::path temporary =
      destination.path.parent_path() / fmt::format(".nadir-{:08x}.tmp", std::random_device()());
  file.stream_ = std::fopen(temporary.c_str(), "wxe");
  if (file.stream_ == nullptr) {
    return CannotWrite(path, errno == ENOENT ? "its folder does not exist" : LastError());
  }
  file.temporary_ = temporary;
  if (replaces) fchmod(fileno(file.stream_), static_cast<mode_t>(destination.status.permissions()));
  return file;
}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept { *this = std::move(other); }

AtomicFile& AtomicFile::operator=(AtomicFile&& other) noexcept {
  std::swap(stream_, other.stream_);
  path_.swap(other.path_);
  destination_.swap(other.destination_);
  temporary_.swap(other.temporary_);
  return *this;
}

AtomicFile::~AtomicFile() {
  if (stream_ != nullptr) std::fclose(stream_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::Write(std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stream_);
}

absl::Status AtomicFile::Commit() {
  const bool in_place = temporary_.empty();
  const bool written = std::fflush(stream_) == 0 && std::ferror(stream_) == 0 &&
                       (in_place || fsync(fileno(stream_)) == 0) &&
                       std::fclose(std::exchange(stream_, nullptr)) == 0 &&
                       (in_place || std::rename(temporary_.c_str(), destination_.c_str()) == 0);
  if (!written) {
    return absl::UnavailableError(fmt::format("{}: writing failed: {}", path_, LastError()));
  }
  if (!in_place) SyncFolder(fs::path(destination_).parent_path());
  temporary_.clear();
  return absl::OkStatus();
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view bytes) {
  NADIR_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  file.Write(bytes);
  return file.Commit();
}

}  // namespace nadir
