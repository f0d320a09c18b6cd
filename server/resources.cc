#include "server/resources.h"

#include <absl/strings/str_split.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace nadir {
namespace {

// No limit is a missing file, "max" or -1, and none of them reads as a positive number.
void ApplyGroup(const std::filesystem::path& group, ContainerLimits& limits) {
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    int64_t bytes = 0;
    std::ifstream(group / name) >> bytes;
    if (bytes > 0) limits.memory_bytes = std::min(limits.memory_bytes, bytes);
  }
  int64_t quota = 0, period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, (quota - 1) / period + 1);
}

}  // namespace

ContainerLimits ReadContainerLimits(const std::filesystem::path& root) {
  ContainerLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // ID:CONTROLLERS:PATH, where version 2 names no controllers.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    // A container may see its own group at the top of the mount, under the host's path for it.
    std::filesystem::path group = root / "sys/fs/cgroup" / fields[1];
    ApplyGroup(group, limits);
    for (const std::filesystem::path& name : std::filesystem::path(fields[2]).relative_path()) {
      ApplyGroup(group /= name, limits);
    }
  }
  return limits;
}

int AvailableCores() {
  return std::min<int64_t>(tbb::info::default_concurrency(), ReadContainerLimits().cores);
}

int64_t AvailableMemoryBytes() {
  return std::min<int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                           ReadContainerLimits().memory_bytes);
}

}  // namespace nadir
