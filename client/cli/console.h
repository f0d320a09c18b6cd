// Standard output carries results; standard error carries progress, notes and errors.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>

#include "core/types/printable.h"

namespace nadir::cli {

// Writes to standard output at once.
absl::Status Print(std::string_view text);

// Writes Printable(line) to standard error.
void Tell(std::string_view line);

}  // namespace nadir::cli
