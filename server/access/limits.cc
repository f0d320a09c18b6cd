#include "server/access/limits.h"

#include <fmt/core.h>

#include <array>

namespace nadir {

std::string SizeText(int64_t bytes) {
  constexpr std::array<std::string_view, 7> kUnits = {"bytes", "KiB", "MiB", "GiB",
                                                      "TiB",   "PiB", "EiB"};
  auto size = static_cast<double>(bytes);
  size_t unit = 0;
  for (; size >= 1024; size /= 1024) ++unit;
  return fmt::format("{:.4g} {}", size, kUnits[unit]);
}

absl::Status OverLimit(std::string_view fact, std::string_view most, std::string_view flag,
                       std::string_view remedy) {
  return absl::InvalidArgumentError(
      fmt::format("{}, and the server allows {} (nadir-server {}); {}", fact, most, flag, remedy));
}

absl::Status OverQuota(std::string_view fact, std::string_view most, std::string_view flag,
                       std::string_view remedy) {
  return absl::ResourceExhaustedError(OverLimit(fact, most, flag, remedy).message());
}

}  // namespace nadir
