// A flag of nadir-server. Parsing and --help both read a list of these.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <string>

namespace nadir {

struct Flag {
  const char* name;        // Without its dashes.
  std::string value_name;  // Empty for a switch.
  std::string help;
  std::function<absl::Status(const std::string& value)> set;  // An error leaves out the name.
};

// Each sets `target`, which must outlive the flag.
Flag SwitchFlag(const char* name, std::string help, bool& target);
Flag FileFlag(const char* name, std::string help, std::string& target);
// The help of these two ends with the target's present value, as the default, unless that is 0.
Flag CountFlag(const char* name, std::string help, int64_t& target);
// A number of bytes, or of K, M, G or T, which are powers of 1024: "512M", "1.5GiB".
Flag SizeFlag(const char* name, std::string help, int64_t& target);

}  // namespace nadir
