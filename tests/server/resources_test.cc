#include "server/resources.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>

namespace nadir {
namespace {

using CoresAndBytes = std::pair<int64_t, int64_t>;

// `groups` holds the files under sys/fs/cgroup.
CoresAndBytes LimitsOf(const std::string& memberships,
                       const std::map<std::string, std::string>& groups) {
  const std::filesystem::path root =
      testing::TempDir() + "nadir-cgroup-" + std::to_string(getpid());
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  };
  write("proc/self/cgroup", memberships);
  for (const auto& [name, text] : groups) write("sys/fs/cgroup/" + name, text);
  const ContainerLimits limits = ReadContainerLimits(root);
  std::filesystem::remove_all(root);
  return {limits.cores, limits.memory_bytes};
}

TEST(ContainerLimits, AreTheTightestOnTheWayToTheRoot) {
  EXPECT_EQ(LimitsOf("0::/", {{"cpu.max", "150000 100000"}, {"memory.max", "4096"}}),
            CoresAndBytes(2, 4096));
  EXPECT_EQ(LimitsOf("0::/pod/a:b", {{"pod/cpu.max", "300000 100000"},
                                     {"pod/memory.max", "9000"},
                                     {"pod/a:b/cpu.max", "max 100000"},
                                     {"pod/a:b/memory.high", "8000"},
                                     {"pod/other/memory.max", "1"}}),
            CoresAndBytes(3, 8000));
}

TEST(ContainerLimits, OfVersionOneAreFoundUnderTheHostsPath) {
  EXPECT_EQ(LimitsOf("4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n0::/",
                     {{"cpu,cpuacct/cpu.cfs_quota_us", "20000"},
                      {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                      {"memory/memory.limit_in_bytes", "5000"}}),
            CoresAndBytes(1, 5000));
}

TEST(ContainerLimits, MayBeAbsent) {
  const CoresAndBytes none(INT64_MAX, INT64_MAX);
  EXPECT_EQ(LimitsOf("", {}), none);
  EXPECT_EQ(LimitsOf("1:cpu:/\n0::/", {{"cpu.max", "max 100000"},
                                       {"memory.max", "max"},
                                       {"cpu/cpu.cfs_quota_us", "-1"},
                                       {"cpu/cpu.cfs_period_us", "100000"}}),
            none);
}

}  // namespace
}  // namespace nadir
