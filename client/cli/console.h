// Standard output carries results; standard error carries progress, notes and errors.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>

namespace nadir::cli {

// `text` on one line with nothing that a terminal would obey: control characters become escapes
// such as \x1b, and bytes that are not UTF-8 become U+FFFD.
std::string Printable(std::string_view text);

// Writes to standard output at once.
absl::Status Print(std::string_view text);

// Writes Printable(line) to standard error.
void Tell(std::string_view line);

}  // namespace nadir::cli
