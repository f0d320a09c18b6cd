#include "client/cli/console.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <cerrno>
#include <cstdio>
#include <iterator>
#include <system_error>

namespace nadir::cli {
namespace {

bool IsControl(char32_t c) { return c < 0x20 || (c >= 0x7f && c < 0xa0); }

// Line separators, and the marks that reorder the rest of a line.
bool ChangesLayout(char32_t c) {
  return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char32_t c : utf8::utf8to32(utf8::replace_invalid(text))) {
    if (IsControl(c)) {
      printable += fmt::format("\\x{:02x}", static_cast<uint32_t>(c));
    } else if (ChangesLayout(c)) {
      printable += fmt::format("\\u{:04x}", static_cast<uint32_t>(c));
    } else {
      utf8::append(c, printable);
    }
  }
  return printable;
}

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("cannot write to standard output: " +
                                std::generic_category().message(errno));
}

void Tell(std::string_view line) { std::fputs((Printable(line) + '\n').c_str(), stderr); }

}  // namespace nadir::cli
