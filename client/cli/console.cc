#include "client/cli/console.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace nadir::cli {

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("cannot write to standard output: " +
                                std::generic_category().message(errno));
}

void Tell(std::string_view line) { std::fputs((Printable(line) + '\n').c_str(), stderr); }

}  // namespace nadir::cli
