#include "client/io/mapping.h"

#include <sys/mman.h>

namespace nadir::io {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;

absl::Status OutOfMemory(size_t bytes) {
  return Invalid("the data needs {} MB at once, which this machine cannot give; use less data",
                 bytes / 1'000'000);
}

void PreferHugePages(void* address, size_t bytes) {
  if (bytes >= 2 * kHugePageBytes) madvise(address, bytes, MADV_HUGEPAGE);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Mapping>> Mapping::Allocate(size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) return OutOfMemory(bytes);
  PreferHugePages(address, bytes);
  return std::make_shared<Mapping>(address, bytes);
}

std::shared_ptr<Mapping> Mapping::OfFile(int descriptor, size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
  return address == MAP_FAILED ? nullptr : std::make_shared<Mapping>(address, bytes);
}

Mapping::~Mapping() { munmap(address_, bytes_); }

absl::Status Mapping::Grow(size_t bytes) {
  void* address = mremap(address_, bytes_, bytes, MREMAP_MAYMOVE);
  if (address == MAP_FAILED) return OutOfMemory(bytes);
  address_ = address;
  bytes_ = bytes;
  PreferHugePages(address, bytes);
  return absl::OkStatus();
}

}  // namespace nadir::io
