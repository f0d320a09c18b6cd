#include "core/types/printable.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <cstdint>

namespace nadir {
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

}  // namespace nadir
