#include "client/io/cells.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace nadir::io {
namespace {

using namespace std::string_view_literals;

bool IsMissingNumber(std::string_view text) {
  constexpr std::array kSpellings = {"na"sv,      "n/a"sv, "n.a."sv, "#na"sv, "null"sv, "none"sv,
                                     "missing"sv, "."sv,   "-"sv,    "--"sv,  "–"sv,    "—"sv};
  return text.empty() || IsMissingText(text) ||
         std::any_of(kSpellings.begin(), kSpellings.end(), [&](std::string_view spelling) {
           return text.size() == spelling.size() &&
                  absl::EqualsIgnoreCase({text.data(), text.size()}, spelling.data());
         });
}

}  // namespace

std::optional<double> ParseNumber(std::string_view text, char decimal_mark) {
  double value = 0;
  if (text.empty() || ScanNumber(text.begin(), text.end(), decimal_mark, value) != text.end()) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> ParseNumberOrMissing(std::string_view text, char decimal_mark) {
  if (const auto number = ParseNumber(text, decimal_mark)) return number;
  return IsMissingNumber(text) ? std::optional(kMissingNumber) : std::nullopt;
}

std::optional<int64_t> ParseCount(std::string_view text) {
  int64_t count = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || stop != text.end() || count < 0) return std::nullopt;
  return count;
}

std::string CanonicalText(std::string text) {
  if (IsAscii(text)) return text;
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> composed(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
  if (!composed) throw std::bad_alloc();
  text = absl::StrReplaceAll(reinterpret_cast<const char*>(composed.get()), {{"\u00a0", " "}});
  absl::StripAsciiWhitespace(&text);
  return text;
}

}  // namespace nadir::io
