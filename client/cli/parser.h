// Parsing a command line against the command table.
#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "client/cli/commands.h"

namespace nadir::cli {

struct Invocation {
  const Command* command = nullptr;  // The innermost one that was named.
  std::string path;                  // "nadir data put"
  bool wants_help = false;
  bool wants_version = false;
};

// Fills the slots of `root`'s parameters. INVALID_ARGUMENT says what is wrong and where help is.
absl::StatusOr<Invocation> Parse(const Command& root, int argc, const char* const* argv);

}  // namespace nadir::cli
