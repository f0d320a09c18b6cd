#include "client/io/source.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8/unchecked.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace nadir::io {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr size_t kStreamBlockBytes = size_t{1} << 20;
// One page fault can map this much of a file, so reading on brings released pages back.
constexpr size_t kFaultReachBytes = size_t{2} << 20;

}  // namespace

size_t MostStreamBytes() { return sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE); }

absl::StatusOr<Source> Source::Open(const std::string& path, size_t most_stream_bytes) {
  Source source;
  source.name_ = path == "-" ? "standard input" : path;
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return source.Error("cannot be read: {}; check the path",
                        std::generic_category().message(errno));
  }
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat facts {};
  fstat(descriptor, &facts);
  if (S_ISDIR(facts.st_mode)) return source.Error("is a folder; name a data file in it");
  if (S_ISREG(facts.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0) {
    source.mapping_ = Mapping::OfFile(descriptor, facts.st_size);
  }
  if (source.mapping_) {
    source.bytes_ = {static_cast<const char*>(source.mapping_->address()), source.mapping_->size()};
    source.maps_file_ = !source.bytes_.starts_with(kGzipMagic);
  }
  if (!source.maps_file_) NADIR_RETURN_IF_ERROR(source.ReadStream(descriptor, most_stream_bytes));
  if (source.text().empty()) return source.Error("is empty; export the data again");
  return source;
}

// zlib passes on a stream that is not gzip unchanged.
absl::Status Source::ReadStream(int descriptor, size_t most_bytes) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(
      gzdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "rb"), gzclose);
  if (!stream) return Error("cannot be read: {}", std::generic_category().message(errno));
  gzbuffer(stream.get(), kStreamBlockBytes / 8);
  NADIR_ASSIGN_OR_RETURN(mapping_, Mapping::Allocate(2 * kStreamBlockBytes));
  size_t size = 0;
  while (true) {
    if (size + kStreamBlockBytes > mapping_->size()) {
      NADIR_RETURN_IF_ERROR(
          mapping_->Grow(std::min(2 * mapping_->size(), most_bytes + kStreamBlockBytes)));
    }
    char* data = static_cast<char*>(mapping_->address());
    bytes_ = {data, size};
    const int count = gzread(stream.get(), data + size, kStreamBlockBytes);
    if (count <= 0) break;
    size += count;
    if (size > most_bytes) {
      return Error(
          "gives over {} MiB, the most that is read from a pipe or a gzip file on this machine; "
          "unpack it to a file, which need not fit in memory",
          most_bytes >> 20);
    }
  }
  int error = Z_OK;
  gzerror(stream.get(), &error);
  if (error == Z_ERRNO) return Error("cannot be read: {}", std::generic_category().message(errno));
  if (error != Z_OK) {
    return Error("its gzip data is {}; download or compress it again",
                 error == Z_BUF_ERROR ? "cut short" : "damaged");
  }
  gzipped_ = gzdirect(stream.get()) == 0;
  return absl::OkStatus();
}

std::string_view Source::text() const {
  return bytes_.substr(bytes_.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

void Source::LendTo(Dataset& dataset) const {
  if (maps_file_) madvise(mapping_->address(), bytes_.size(), MADV_POPULATE_READ);
  dataset.owners.push_back(mapping_);
}

void Source::Release(std::string_view part) const {
  if (!maps_file_ || bytes_.size() <= kFaultReachBytes) return;
  const size_t offset = part.data() - bytes_.data();
  const size_t start = offset / kFaultReachBytes * kFaultReachBytes;
  madvise(static_cast<char*>(mapping_->address()) + start, offset + part.size() - start,
          MADV_DONTNEED);
}

absl::Status Source::ErrorAt(int64_t line, const char* at, std::string_view message) const {
  const std::string_view before(text().data(), at);
  const char* line_start = before.data() + (before.find_last_of("\r\n") + 1);
  return Error("line {}, column {}: {}", line, utf8::unchecked::distance(line_start, at) + 1,
               message);
}

}  // namespace nadir::io
