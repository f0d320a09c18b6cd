#include "server/flag.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <cmath>

#include "core/types/status.h"
#include "core/types/wording.h"
#include "server/access/limits.h"

namespace nadir {
namespace {

absl::StatusOr<int64_t> ParseSize(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  absl::string_view number = lower;
  if (!absl::ConsumeSuffix(&number, "ib")) absl::ConsumeSuffix(&number, "b");
  const size_t unit = number.empty() ? std::string::npos : std::string("kmgt").find(number.back());
  if (unit != std::string::npos) number.remove_suffix(1);
  double bytes = 0;
  const bool parsed = absl::SimpleAtod(number, &bytes);
  if (unit != std::string::npos) bytes = std::ldexp(bytes, 10 * static_cast<int>(unit + 1));
  if (parsed && bytes >= 1 && bytes <= 0x1p60) return static_cast<int64_t>(bytes);
  return Invalid("must be a size such as 512M or 64G, not {}", Quoted(text));
}

}  // namespace

Flag SwitchFlag(const char* name, std::string help, bool& target) {
  return {name, "", std::move(help), [&target](const std::string& /*value*/) {
            target = true;
            return absl::OkStatus();
          }};
}

Flag FileFlag(const char* name, std::string help, std::string& target) {
  return {name, "FILE", std::move(help), [&target](const std::string& value) {
            target = value;
            return value.empty() ? Invalid("give a file") : absl::OkStatus();
          }};
}

Flag CountFlag(const char* name, std::string help, int64_t& target) {
  if (target != 0) help += fmt::format(" (default {})", target);
  return {name, "N", std::move(help), [&target](const std::string& value) {
            constexpr int64_t kMost = 1'000'000'000;
            if (absl::SimpleAtoi(value, &target) && target >= 1 && target <= kMost) {
              return absl::OkStatus();
            }
            return Invalid("must be from 1 to {}, not {}", kMost, Quoted(value));
          }};
}

Flag SizeFlag(const char* name, std::string help, int64_t& target) {
  if (target != 0) help += fmt::format(" (default {})", SizeText(target));
  return {name, "SIZE", std::move(help), [&target](const std::string& value) -> absl::Status {
            NADIR_ASSIGN_OR_RETURN(target, ParseSize(value));
            return absl::OkStatus();
          }};
}

}  // namespace nadir
