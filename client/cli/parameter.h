// One flag or positional argument of a command, and how its text becomes a value.
#pragma once

#include <absl/status/status.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/catalogue.h"

namespace nadir::cli {

struct Parameter {
  std::string name;  // "-o,--output", or "INPUT" for a positional argument.
  OptionSlot slot;
  std::string_view value_name;  // Empty for a switch or a positional argument.
  std::string help;
  std::vector<std::string_view> choices;  // Empty when any text goes.
  std::string_view heading = "Options";   // Its section of the help.
  bool required = false;
  const OptionInfo* option = nullptr;  // Set for an option of the catalogue.
  // Of those that share a name, the first that is meant takes the value, or else the first.
  std::function<bool()> is_meant;
};

// Stores `text` in the parameter's slot. A list is split at commas, where "\," is a comma within an
// item, and is added to what the slot holds. Numbers are decimal, whatever the locale.
absl::Status Assign(const Parameter& parameter, const std::string& text);

}  // namespace nadir::cli
