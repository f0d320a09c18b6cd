// Memory straight from the kernel, which costs nothing until it is touched.
#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <span>

#include "core/types/dataset.h"
#include "core/types/status.h"

namespace nadir::io {

class Mapping {
 public:
  // Writable zeros, on huge pages when there are many.
  static absl::StatusOr<std::shared_ptr<Mapping>> Allocate(size_t bytes);
  // Read-only. Null where the file cannot be mapped.
  static std::shared_ptr<Mapping> OfFile(int descriptor, size_t bytes);

  Mapping(void* address, size_t bytes) : address_(address), bytes_(bytes) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  // Keeps the content without copying it; the address may change.
  absl::Status Grow(size_t bytes);

  void* address() const { return address_; }
  size_t size() const { return bytes_; }

 private:
  void* address_;
  size_t bytes_;
};

// `count` zeros that live as long as `dataset` or a copy of it.
template <class T>
absl::StatusOr<std::span<T>> AllocateIn(Dataset& dataset, size_t count) {
  if (count == 0) return std::span<T>();
  NADIR_ASSIGN_OR_RETURN(const auto mapping, Mapping::Allocate(count * sizeof(T)));
  dataset.owners.push_back(mapping);
  return std::span(static_cast<T*>(mapping->address()), count);
}

}  // namespace nadir::io
