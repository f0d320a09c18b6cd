// What this process may use: the machine's cores and memory, capped by its container's limits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace nadir {

int AvailableCores();
int64_t AvailableMemoryBytes();

struct ContainerLimits {
  int64_t cores = std::numeric_limits<int64_t>::max();  // The CPU quota, rounded up.
  int64_t memory_bytes = std::numeric_limits<int64_t>::max();
};

// The tightest limits of this process's control groups (version 1 or 2) and of their ancestors.
// `root` holds proc/ and sys/.
ContainerLimits ReadContainerLimits(const std::filesystem::path& root = "/");

}  // namespace nadir
